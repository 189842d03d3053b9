#include "output/flag_names.h"

#include <absl/strings/str_replace.h>

namespace scorenet::cli {

std::string WithFlagNames(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()},
                             {
                                 {"`back_test`", "--back-test"},
                                 {"`column_names`", "--columns"},
                                 {"`encoding`", "--encoding"},
                                 {"`force`", "--force"},
                                 {"`format.date_order`", "--date-order"},
                                 {"`format.decimal`", "--decimal"},
                                 {"`id_field`", "--id"},
                                 {"`label_map`", "--label-map"},
                                 {"`mode`", "--mode"},
                                 {"`reset`", "--reset"},
                                 {"`rows.width`", "--width"},
                                 {"`settings.class_weights`", "--class-weight"},
                                 {"`settings.classes`", "--classes"},
                                 {"`settings.encoder`", "--encoder"},
                                 {"`settings.frozen`", "--frozen"},
                                 {"`settings.group`", "--group"},
                                 {"`settings.ignore`", "--ignore"},
                                 {"`settings.label`", "--label"},
                                 {"`settings.label_map`", "--label-map"},
                                 {"`settings.label_separator`", "--label-separator"},
                                 {"`settings.orders`", "--order"},
                                 {"`settings.positive`", "--positive"},
                                 {"`settings.reasons`", "--reasons"},
                                 {"`settings.special_values`", "--special"},
                                 {"`settings.types`", "--type"},
                                 {"`validation`", "--validation"},
                             });
}

}  // namespace scorenet::cli
