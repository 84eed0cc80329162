#pragma once

#include <string>
#include <vector>

std::vector<std::string> split(const std::string& line, char separator);
std::string join(const std::vector<std::string>& fields, char separator);
