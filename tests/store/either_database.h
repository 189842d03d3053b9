#pragma once

#include "server/store/store.h"
#include "support/outcome.h"
#include "support/postgres.h"

namespace scorenet {

// A test that runs on SQLite and on PostgreSQL.
class EitherDatabase : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<Store> OpenStore() { return Must(Store::Open(connector)); }
  void Run(const char* statement) { Must(Must(connector())->Do(statement)); }

  TempFolder folder;
  std::unique_ptr<Postgres> postgres = GetParam() == "postgres" ? std::make_unique<Postgres>() : nullptr;
  sql::Connector connector =
      Must(postgres ? sql::ConnectToPostgres(postgres->url()) : sql::ConnectToSqlite(folder / "data"));
};

inline auto BothDatabases() { return testing::Values("sqlite", "postgres"); }
inline std::string DatabaseName(const testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace scorenet
