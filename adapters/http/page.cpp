#include <random>

#include <absl/strings/str_replace.h>

#include "adapters/http/routes.hpp"
#include "web_page.hpp"

namespace troupe {

void reply_with_page(HttpOut response) {
  std::random_device entropy;
  const auto nonce = cat(entropy(), entropy(), entropy(), entropy());
  response.set_header("Content-Security-Policy", cat("default-src 'none'; connect-src 'self'; img-src data:; "
                                                     "frame-ancestors 'none'; form-action 'none'; script-src 'nonce-",
                                                     nonce, "'; style-src 'nonce-", nonce, "'"));
  response.set_content(
      absl::StrReplaceAll(web::html, {{"NONCE", nonce}, {"/* STYLE */", web::style}, {"/* SCRIPT */", web::script}}),
      "text/html; charset=utf-8");
}

}  // namespace troupe
