# Libraries and headers come only from the folder that scripts/cross fills.
set(CMAKE_FIND_ROOT_PATH $ENV{TARE_PREFIX})
set(CMAKE_PREFIX_PATH /)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
