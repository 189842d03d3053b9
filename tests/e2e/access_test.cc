#include <grpcpp/generic/generic_stub.h>

#include <future>
#include <set>

#include "grpc/health/v1/health.grpc.pb.h"
#include "grpc/reflection/v1/reflection.grpc.pb.h"
#include "inference/inference.pb.h"
#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kAdmin = "admin-token-for-tests";
constexpr const char* kPredict = "predict-token-for-tests";

// Sends one empty message, which suits every kind of call, and returns the call's code.
Code CodeOf(const std::string& address, const std::string& path, const std::string& token) {
  grpc::ClientContext context;
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  grpc::CompletionQueue queue;
  const auto wait = [&queue] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const auto call = grpc::GenericStub(ChannelTo(address)).PrepareCall(&context, path, &queue);
  call->StartCall(&queue);
  wait();
  const grpc::Slice empty;
  call->WriteLast(grpc::ByteBuffer(&empty, 1), {}, &queue);
  wait();
  grpc::ByteBuffer answer;
  do {
    call->Read(&answer, &queue);
  } while (wait());
  grpc::Status status;
  call->Finish(&status, &queue);
  wait();
  return StatusIn(status).code();
}

TEST(Access, EveryCallNeedsATokenAndOnlyReadingIsOpenToThePredictRole) {
  const TestServer server({"--admin-token", kAdmin, "--predict-token", kPredict});
  const std::set<std::string> reading = {"Predict",      "PredictStream", "ListModels", "GetModel",
                                         "ListVersions", "GetDrift",      "GetPolicy"};
  std::vector<std::pair<std::string, bool>> calls = {
      {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", true}};
  for (const auto* message : {v1::TrainRequest::descriptor(), inference::ModelInferRequest::descriptor(),
                              grpc::reflection::v1::ServerReflectionRequest::descriptor()}) {
    const google::protobuf::ServiceDescriptor& service = *message->file()->service(0);
    for (int i = 0; i < service.method_count(); ++i) {
      const std::string name(service.method(i)->name());
      calls.emplace_back("/" + std::string(service.full_name()) + "/" + name,
                         service.name() != "Scorenet" || reading.contains(name));
    }
  }
  EXPECT_GE(calls.size(), 26);
  for (const auto& [path, only_reads] : calls) {
    for (const char* token : {"", "admin-token-for-test", "admin-token-for-tests2"}) {
      EXPECT_EQ(CodeOf(server.address(), path, token), Code::kUnauthenticated) << path;
    }
    const auto is_served = testing::AnyOf(Code::kOk, Code::kInvalidArgument);
    EXPECT_THAT(CodeOf(server.address(), path, kAdmin), is_served) << path;
    EXPECT_THAT(CodeOf(server.address(), path, kPredict),
                only_reads ? testing::Matcher<Code>(is_served) : testing::Eq(Code::kPermissionDenied))
        << path;
  }
  EXPECT_EQ(CodeOf(server.address(), "/grpc.health.v1.Health/Check", ""), Code::kOk);
}

TEST(Access, OffLoopbackEachProtectionMustBeGivenOrWaived) {
  const std::string bare = RefusalToStart({"--listen", "0.0.0.0:0"});
  EXPECT_THAT(bare, testing::AllOf(HasSubstr("--allow-unauthenticated"), HasSubstr("--allow-plaintext")));
  EXPECT_THAT(RefusalToStart({"--listen", "0.0.0.0:0", "--allow-plaintext"}),
              testing::AllOf(HasSubstr("SCORENET_ADMIN_TOKEN"), Not(HasSubstr("--tls-cert"))));
  EXPECT_THAT(RefusalToStart({"--listen", "0.0.0.0:0", "--admin-token", kAdmin}),
              testing::AllOf(HasSubstr("--tls-cert"), Not(HasSubstr(kAdmin))));
  EXPECT_THAT(RefusalToStart({"--database", "postgresql://localhost:secret/part@localhost/name"}),
              testing::AllOf(HasSubstr("percent-encoded"), Not(HasSubstr("secret"))));
  EXPECT_THAT(RefusalToStart({"--admin-token", "short"}), HasSubstr("at least 16"));
  EXPECT_THAT(RefusalToStart({"--database", "mysql://user:secret@host"}),
              testing::AllOf(HasSubstr("postgresql://"), Not(HasSubstr("secret@"))));
}

TEST(Access, TlsAndClientCertificatesAreEnforced) {
  const TempFolder keys;
  for (const std::string name : {"server", "client", "sidecar", "stranger"}) {
    RunCommand({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                "-days", "1", "-subj", "/CN=" + name, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                keys / (name + ".key"), "-out", keys / name});
  }
  const std::string clients = keys.Write("clients", Contents(keys / "client") + Contents(keys / "sidecar"));
  const TestServer server({"--tls-cert", keys / "server", "--tls-key", keys / "server.key", "--tls-client-ca",
                           clients, "--tokens-file", keys.Write("roles", "admin certificate:client\n"),
                           "--log-format", "json"});
  const auto train = [&](const std::string& authority, const std::string& identity) {
    ConnectionOptions options{.ca_certificate = Contents(keys / authority), .max_attempts = 1};
    if (!identity.empty())
      std::tie(options.certificate, options.private_key) =
          std::pair(Contents(keys / identity), Contents(keys / (identity + ".key")));
    return Client(server.address(), options).Train("m", Halves(), Quickly()).status();
  };
  Must(train("server", "client"));
  EXPECT_THAT(server.log(), HasSubstr(R"(certificate \"client\")"));
  EXPECT_THAT(train("server", "sidecar"), FailsWith(Code::kPermissionDenied, "may only predict"));
  const Client sidecar(FreeAddress() + "," + server.address(),
                       {.ca_certificate = Contents(keys / "server"),
                        .certificate = Contents(keys / "sidecar"),
                        .private_key = Contents(keys / "sidecar.key")});
  Must(sidecar.Predict("m", Halves(1)));
  EXPECT_THAT(train("server", ""), FailsWith(Code::kUnauthenticated, "client certificate"));
  EXPECT_FALSE(train("server", "stranger").ok());
  EXPECT_EQ(train("stranger", "client").code(), Code::kUnavailable);
  EXPECT_EQ(Client(server.address(), {.max_attempts = 1}).ListModels().status().code(), Code::kUnavailable);
  std::istringstream log(server.log());
  for (std::string line; std::getline(log, line);) {
    EXPECT_THAT(line, testing::StartsWith(R"({"time":)"));
  }
}

TEST(Access, ChangesAreLoggedWithWhoMadeThemAndWithoutRowsOrTokens) {
  const TempFolder folder;
  const TestServer server({"--log-format", "json", "--tokens-file",
                           folder.Write("tokens", std::string("# ours\nadmin risk-team ") + kAdmin)});
  const Client client(server.address(), {.token = kAdmin});
  Must(client.Train("m", Loans(100, 1), LoanOptions()));
  EXPECT_FALSE(client.Predict("m", RowsOf({With(LoanRecords(1, 1)[0], "income", "private")})).ok());
  Must(client.Delete("m"));
  EXPECT_THAT(server.log(), HasSubstr(R"("message":"TrainStream: stored m@1, live, by token \"risk-team\")"));
  EXPECT_THAT(server.log(), HasSubstr("DeleteModel: deleted m"));
  EXPECT_THAT(server.log(), Not(testing::AnyOf(HasSubstr(kAdmin), HasSubstr("private"))));
}

TEST(Access, StoredDataIsForItsOwnerOnly) {
  namespace fs = std::filesystem;
  const TestServer server;
  Must(server->Train("m", Halves(), Quickly()));
  EXPECT_EQ(fs::status(server.data_dir()).permissions(), fs::perms::owner_all);
  for (const fs::directory_entry& file : fs::directory_iterator(server.data_dir())) {
    EXPECT_EQ(file.status().permissions(), fs::perms::owner_read | fs::perms::owner_write) << file;
  }
}

}  // namespace
}  // namespace scorenet
