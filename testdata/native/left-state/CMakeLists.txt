cmake_minimum_required(VERSION 3.20)
project(left_state C)
enable_testing()
add_executable(step tests/step.c state.c)
add_executable(courier tests/courier.c)
target_link_options(courier PRIVATE -static)

# The first test of a pair runs a function and checks nothing. Only the second can notice what the first has left.
foreach(channel in_the_copy in_a_new_folder in_the_temp outside_the_copy as_a_removal as_a_mode not_written
        harmless has_a_fallback in_shared_memory in_a_server by_a_courier in_a_daemon)
    add_test(NAME ${channel}_first COMMAND step ${channel} first)
    add_test(NAME ${channel}_second COMMAND step ${channel} second)
endforeach()
file(TOUCH ${CMAKE_BINARY_DIR}/kept)
