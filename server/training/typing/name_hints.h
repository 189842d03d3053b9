#pragma once

#include <string_view>

// Type hints from a field's name. A hint counts only if the field's values agree with it.
namespace scorenet {

// Such as id, loan_id, LoanID, "row number" or pandas' "Unnamed: 0"; not paid.
bool IsNamedLikeIdentifier(std::string_view name);

// Such as zip, postal_code or store_id: numbers that name things, and measure nothing.
bool IsNamedLikeCode(std::string_view name);

// Such as customer_id, user or id: who or what a row is about, as opposed to the shop or product involved.
bool IsNamedLikeSubject(std::string_view name);

// Such as sex, age, marital_status, race or postcode: what lenders are usually barred from deciding on. Not
// account_age.
bool IsNamedLikeProtectedTrait(std::string_view name);

}  // namespace scorenet
