#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ibsmd::config {

struct Mistake {
  std::string source;   // a file, or a flag
  int line = 0;         // from 1; zero if it concerns the whole source
  std::string message;  // the cause, then the remedy

  // "FILE:LINE: MESSAGE"
  std::string text() const;
};

using Mistakes = std::vector<Mistake>;

// A configuration that cannot be used. what() has a line for each mistake.
class Error : public std::runtime_error {
 public:
  explicit Error(Mistakes mistakes);
  Error(std::string source, int line, std::string message)
      : Error(Mistakes{{std::move(source), line, std::move(message)}}) {}

  const Mistakes& mistakes() const { return mistakes_; }

 private:
  Mistakes mistakes_;
};

// What the user wrote, for a message: in quotes, on one line, and not too long. It ends where a key's value
// may start, since a line that holds one can stray anywhere.
std::string excerpt(std::string_view text);

// The same for an unknown name, which may be a value that lost its name or ran into it.
std::string name_excerpt(std::string_view name);

// "WHAT cannot be 'TEXT'; write EXPECTED"
std::string cannot_be(std::string_view what, std::string_view text, std::string_view expected);

}  // namespace ibsmd::config
