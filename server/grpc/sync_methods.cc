#include "server/grpc/sync_methods.h"

#include "server/service/handlers.h"

namespace scorenet {

void AddSyncMethods(Transport& transport) {
  for (const auto& [method, handler] : BlockingHandlers())
    AddSyncMethod(transport, DescriptorOf(method).service()->full_name(), method, handler);
}

}  // namespace scorenet
