#include <google/protobuf/descriptor.pb.h>

#include <set>

#include "grpc/reflection/v1/reflection.pb.h"
#include "server/grpc/sync_methods.h"

namespace scorenet {
namespace {

using google::protobuf::FileDescriptor;
using Question = grpc::reflection::v1::ServerReflectionRequest;
using Answer = grpc::reflection::v1::ServerReflectionResponse;

void AddWithImports(const FileDescriptor& file, std::set<const FileDescriptor*>& added, Answer& answer) {
  if (!added.insert(&file).second) return;
  google::protobuf::FileDescriptorProto message;
  file.CopyTo(&message);
  answer.mutable_file_descriptor_response()->add_file_descriptor_proto(message.SerializeAsString());
  for (int i = 0; i < file.dependency_count(); ++i) AddWithImports(*file.dependency(i), added, answer);
}

void ListServices(Answer& answer) {
  for (const char* name : {"grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection",
                           "inference.GRPCInferenceService", "scorenet.v1.Scorenet"}) {
    answer.mutable_list_services_response()->add_service()->set_name(name);
  }
}

Answer AnswerTo(const Question& question) {
  Answer answer;
  answer.set_valid_host(question.host());
  *answer.mutable_original_request() = question;
  const google::protobuf::DescriptorPool& pool = *google::protobuf::DescriptorPool::generated_pool();
  const FileDescriptor* file = question.has_file_by_filename()
                                   ? pool.FindFileByName(question.file_by_filename())
                                   : pool.FindFileContainingSymbol(question.file_containing_symbol());
  if (std::set<const FileDescriptor*> added; file != nullptr) {
    AddWithImports(*file, added, answer);
  } else if (question.has_list_services()) {
    ListServices(answer);
  } else if (question.has_all_extension_numbers_of_type()) {
    answer.mutable_all_extension_numbers_response()->set_base_type_name(
        question.all_extension_numbers_of_type());
  } else {
    answer.mutable_error_response()->set_error_code(grpc::StatusCode::NOT_FOUND);
    answer.mutable_error_response()->set_error_message("there is no such file or symbol");
  }
  return answer;
}

absl::Status Reflect(BlockingCall& sync) {
  for (Question question; sync.Read(question).value_or(nullptr) != nullptr;)
    sync.Write(AnswerTo(question), /*is_last=*/false);
  return absl::OkStatus();
}

}  // namespace

void AddReflection(Transport& transport) {
  // The two have the same messages.
  for (const char* service :
       {"grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection"})
    AddSyncMethod(transport, service, MethodNamed("ServerReflectionInfo"), Reflect);
}

}  // namespace scorenet
