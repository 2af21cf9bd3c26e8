# Generates every interface in the project's msg/, srv/ and action/, given the packages that they use.
macro(generate_interfaces)
  find_package(rosidl_default_generators REQUIRED)
  foreach(dependency ${ARGN})
    find_package(${dependency} REQUIRED)
  endforeach()
  drop_missing_include_folders()

  file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg srv/*.srv action/*.action)
  rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${ARGN})
  # Some releases export the folders of Python's and numpy's headers. CMake refuses that when they lie
  # inside the checkout, as those of ./run do, and whoever needs them finds their own.
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
  # The sources spend their time on the same headers, so compiling them as one saves most of it. Those of
  # introspection_cpp use one another's templates before declaring them, and can only share the headers.
  foreach(support generator_py typesupport_c typesupport_cpp typesupport_fastrtps_c
                  typesupport_fastrtps_cpp)
    if(TARGET ${PROJECT_NAME}__rosidl_${support})
      set_target_properties(${PROJECT_NAME}__rosidl_${support} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
      target_compile_options(${PROJECT_NAME}__rosidl_${support} PRIVATE -w)
    endif()
  endforeach()
  target_precompile_headers(${PROJECT_NAME}__rosidl_typesupport_introspection_cpp
    PRIVATE <algorithm> <array> <memory> <stdexcept> <string> <vector>)
  ament_export_dependencies(rosidl_default_runtime)
endmacro()

# The PyPI builds of ROS name Python headers on the machine that built them, which CMake takes as an error.
function(drop_missing_include_folders)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target ${targets})
    get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
    set(present "")
    foreach(folder ${folders})
      if(EXISTS "${folder}")
        list(APPEND present "${folder}")
      endif()
    endforeach()
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${present})
  endforeach()
endfunction()
