#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "server/service/backend.h"

namespace scorenet {

// Limits how many unary requests are being received at once. A message's size is unknown until it is whole,
// so this is what bounds the memory of a burst; the other callers wait, held back by HTTP/2's flow control.
// Reads that stall stop counting, so that others get past them. They may yet resume all at once, so they are
// shed when memory runs short. Thread-safe.
class ReadGate {
 public:
  class Reader {
   protected:
    ~Reader() = default;

   private:
    friend class ReadGate;
    // Both are called on any thread. After either, the reader must still Leave.
    virtual void StartRead() = 0;
    virtual void ShedRead() = 0;

    std::list<Reader*>::iterator position_;
    size_t round_ = 0;
    bool is_shed_ = false;
  };

  ReadGate(Budgets& budgets, size_t threads);

  // Starts the read, now or later.
  void Enter(Reader& reader);
  // For when the read has ended. False if it was shed.
  bool Leave(Reader& reader, size_t bytes_read);

 private:
  void AdmitWaiting(std::unique_lock<std::mutex>& lock, size_t places);
  bool IsShort(size_t resident_bytes) const { return resident_bytes >= budgets_.process_bytes / 2; }
  void ShedSurplus();
  void Watch(const std::stop_token& stop);

  const Budgets& budgets_;
  size_t places_;
  std::mutex mutex_;
  // What the waiting callers have sent within their flow control windows.
  Reservation sent_ahead_;
  // Both have the oldest first.
  std::list<Reader*> waiting_;
  std::list<Reader*> reading_;
  // Only reads that started in this round count.
  size_t round_ = 0;
  size_t counted_ = 0;
  size_t ended_ = 0;
  std::jthread watcher_;
};

}  // namespace scorenet
