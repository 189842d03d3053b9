#pragma once

namespace scorenet {

// The name of a SQLite file system that zeroes the unallocated region of each b-tree page as it goes to the
// database file. secure_delete erases a row where it is, but not the copy that it may have left there when
// its page was rearranged.
const char* ErasingVfs();

}  // namespace scorenet
