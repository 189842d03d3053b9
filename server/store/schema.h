#pragma once

#include "server/store/sql.h"

namespace scorenet {

// Whether the tables exist and need no migration.
bool IsSchemaCurrent(sql::Session& session);

// Creates the tables, or migrates those of an earlier release. Call it in a transaction. It refuses the
// tables of a later release.
absl::Status MigrateSchema(sql::Session& session);

}  // namespace scorenet
