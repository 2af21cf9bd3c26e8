cmake_minimum_required(VERSION 3.20)
project(control_msgs C CXX)

find_package(ament_cmake REQUIRED)
include(../interfaces.cmake)

generate_interfaces(action_msgs builtin_interfaces geometry_msgs std_msgs trajectory_msgs)

file(TOUCH "${PROJECT_BINARY_DIR}/declared_by_robot_play")
install(FILES "${PROJECT_BINARY_DIR}/declared_by_robot_play" DESTINATION share/${PROJECT_NAME})

ament_package()
