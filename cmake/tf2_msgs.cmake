# PyPI has no tf2_msgs. Where ROS doesn't supply it, build the one message that /tf needs.
find_package(tf2_msgs QUIET)

# What an earlier build of this project installed is about to be replaced, so it doesn't count.
if(NOT tf2_msgs_FOUND OR EXISTS "${tf2_msgs_DIR}/../declared_by_robot_play")
  include(ExternalProject)
  set(staged "${PROJECT_BINARY_DIR}/tf2_msgs_install")
  set(forwarded "")
  foreach(setting CMAKE_BUILD_TYPE CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_MAKE_PROGRAM
                  PYTHON_INSTALL_DIR Python3_EXECUTABLE Python3_INCLUDE_DIR)
    if(${setting})
      list(APPEND forwarded "-D${setting}=${${setting}}")
    endif()
  endforeach()
  ExternalProject_Add(local_tf2_msgs
    SOURCE_DIR "${CMAKE_CURRENT_LIST_DIR}/tf2_msgs"
    CMAKE_ARGS -Wno-dev -DBUILD_TESTING=OFF "-DCMAKE_INSTALL_PREFIX=${staged}" ${forwarded})
  install(DIRECTORY "${staged}/" DESTINATION . USE_SOURCE_PERMISSIONS)
endif()
