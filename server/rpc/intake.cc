#include "server/rpc/intake.h"

#include "server/rpc/tables.h"
#include "server/training/assess.h"

namespace scorenet {

absl::StatusOr<std::unique_ptr<Intake>> Intake::Open(Making& making, const v1::Settings& settings,
                                                     const Classes& classes) {
  ASSIGN_OR_RETURN(Declarations declarations, Declarations::From(settings));
  return std::make_unique<Intake>(making, settings, classes, std::move(declarations));
}

Intake::Intake(Making& making, const v1::Settings& settings, const Classes& classes,
               Declarations declarations)
    : making_(making),
      rows_(LabelReader(settings, classes), std::move(declarations), making.monitor),
      validation_(making.monitor) {
  making.destination.assess = [this, settings](const Model& model) {
    return FromValidation(model, settings, validation_, making_.backend.trainers);
  };
}

absl::Status Intake::Add(const v1::Rows& rows, const v1::Rows& validation) {
  Table table;
  if (const absl::Status read = ReadLabelledRows(validation, validation_.rows(), table); !read.ok())
    return InValidationRows(read);
  if (table.rows > 0) RETURN_IF_ERROR(validation_.Add(table));

  Monitor& monitor = making_.monitor;
  RETURN_IF_ERROR(ReadLabelledRows(rows, monitor.rows(), table));
  monitor.AddRows(table.rows);
  return rows_.Add(std::move(table));
}

absl::Status Intake::Close() const {
  if (making_.destination.promotion != v1::IF_BETTER || validation_.rows() > 0) return absl::OkStatus();
  return Invalid("promotion if better needs rows to compare on; give them with --validation (validation)");
}

}  // namespace scorenet
