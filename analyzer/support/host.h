// What differs between the systems that tare runs on.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace tare {

enum class HostSystem { gnu_linux, macos, windows };

#ifdef _WIN32
constexpr HostSystem host_system = HostSystem::windows;
#elif defined(__APPLE__)
constexpr HostSystem host_system = HostSystem::macos;
#else
constexpr HostSystem host_system = HostSystem::gnu_linux;
#endif

// In UTF-8. Nothing if it is not set.
std::optional<std::string> environment_variable(const char* name);

// $TARE_CACHE, or else tare's folder in the user's cache. Empty if there is neither.
std::filesystem::path cache_folder();

std::filesystem::path own_program();

}  // namespace tare
