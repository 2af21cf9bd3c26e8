# PyPI has neither tf2_msgs nor control_msgs. Where ROS doesn't supply one, build what this project needs of it.
include(ExternalProject)
set(forwarded "")
foreach(setting CMAKE_BUILD_TYPE CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_MAKE_PROGRAM
                PYTHON_INSTALL_DIR Python3_EXECUTABLE Python3_INCLUDE_DIR)
  if(${setting})
    list(APPEND forwarded "-D${setting}=${${setting}}")
  endif()
endforeach()

foreach(package control_msgs tf2_msgs)
  find_package(${package} QUIET)
  # What an earlier build of this project installed is about to be replaced, so it doesn't count.
  if(NOT ${package}_FOUND OR EXISTS "${${package}_DIR}/../declared_by_robot_play")
    set(staged "${PROJECT_BINARY_DIR}/${package}_install")
    ExternalProject_Add(local_${package}
      SOURCE_DIR "${CMAKE_CURRENT_LIST_DIR}/${package}"
      CMAKE_ARGS -Wno-dev -DBUILD_TESTING=OFF "-DCMAKE_INSTALL_PREFIX=${staged}" ${forwarded})
    install(DIRECTORY "${staged}/" DESTINATION . USE_SOURCE_PERMISSIONS)
  endif()
endforeach()
