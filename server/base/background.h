#pragma once

namespace scorenet {

// Puts this thread, and those that it starts, behind the serving threads. It is for good: without root a
// thread cannot take its priority back.
void MoveToBackground();

// On a background thread, lets a waiting thread have the core; elsewhere it does nothing. Priority alone sets
// only shares: once Linux has picked a background thread, a prediction can wait behind it until the next
// tick, 4 ms later. So long work calls this every 100 microseconds or so. More often is harmless.
void Yield();

}  // namespace scorenet
