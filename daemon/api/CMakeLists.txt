find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(OpenSSL REQUIRED)

add_module(api FOLDERS daemon/api LINKS control Boost::url OpenSSL::SSL)
# Asio's TLS and Beast are slow to compile, and these files seldom change.
set_source_files_properties(listener.cpp request_reader.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
