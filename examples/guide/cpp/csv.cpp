#include "csv.h"

std::vector<std::string> split(const std::string& line, char separator) {
  std::vector<std::string> fields;
  std::string rest = line;
  for (size_t end = rest.find(separator); end != std::string::npos; end = rest.find(separator)) {
    fields.emplace_back(rest.substr(0, end));
    rest = rest.substr(end + 1);
  }
  fields.emplace_back(rest);
  return fields;
}

std::string join(const std::vector<std::string>& fields, char separator) {
  std::string line;
  for (const std::string& field : fields) {
    line += field;
    line += separator;
  }
  if (!line.empty()) line.pop_back();
  return line;
}
