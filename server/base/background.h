#pragma once

namespace scorenet {

// Marks this thread, and those that it starts, as doing long work that gives way to predictions. It keeps its
// priority, and so its fair share beside other processes.
void MoveToBackground();

// Says that a prediction is being served.
void NotePrediction();

// On a background thread, while predictions are being served, lets a waiting thread have the core; otherwise
// it does nothing. Without it a prediction could wait a whole scheduler slice, about 4 ms. So long work calls
// this every 100 microseconds or so. More often is harmless.
void Yield();

}  // namespace scorenet
