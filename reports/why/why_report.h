#pragma once

#include <string>

#include "advisor/why/why.h"
#include "reports/format/document.h"

namespace tare {

Document why_document(const Why& why);
std::string why_json(const Why& why, const WhyRequest& request);

}  // namespace tare
