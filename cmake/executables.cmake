# The scripts that `ros2 run` and `ros2 launch` start. ROS's own Python seldom has the project's
# dependencies, so each script names a Python that does.
if(ROBOT_PLAY_PYTHON)
  set(node_python "${ROBOT_PLAY_PYTHON}")
else()
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/has_dependencies.py"
    RESULT_VARIABLE lacks_dependencies)
  if(NOT lacks_dependencies)
    set(node_python "${Python3_EXECUTABLE}")
  endif()
endif()

if(NOT node_python)
  set(python_command "\"${PROJECT_SOURCE_DIR}/run\" exec python")
elseif(IS_ABSOLUTE "${node_python}")
  set(python_command "\"${node_python}\"")
else()
  # `pip install --user` leaves no Python in the prefix.
  set(python_command "\"$(command -v \"$prefix/${node_python}\" || echo python3)\"")
endif()
message(STATUS "The nodes will run on ${python_command}")

function(install_executable name module destination)
  string(REGEX REPLACE "[^/]+" ".." up_to_prefix "${destination}")
  set(script "${PROJECT_BINARY_DIR}/executables/${destination}/${name}")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/executable.sh.in" "${script}" @ONLY)
  install(PROGRAMS "${script}" DESTINATION ${destination})
endfunction()
