// Preloaded into a program, it makes the Nth call that touches a file go wrong.
//   FAULT_AT    N, counted from the opening of the first temporary file
//   FAULT_KIND  "once" fails that call, "full" every write from then on, and "crash" ends the process there
// When the fault comes, it writes "fault" to standard error.
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <sys/syscall.h>
#include <sys/types.h>

#include <cerrno>
#include <cstdlib>
#include <string_view>

extern "C" long syscall(long number, ...) noexcept;

namespace {

long calls = -1;

bool goes_wrong(bool writes) {
    if (calls < 0) return false;
    const long at = std::atol(std::getenv("FAULT_AT"));
    const std::string_view kind = std::getenv("FAULT_KIND");
    if (calls++ != at) return calls > at && kind == "full" && writes;
    syscall(SYS_write, 2, "fault\n", 6);
    if (kind == "crash") std::_Exit(9);
    return true;
}

template <class R, class... Args> R call(const char* name, bool writes, Args... args) {
    if (!goes_wrong(writes)) return reinterpret_cast<R (*)(Args...)>(dlsym(RTLD_NEXT, name))(args...);
    errno = writes ? ENOSPC : EIO;
    return -1;
}

}  // namespace

extern "C" {
int open64(const char* path, int flags, mode_t mode) {
    if (calls < 0 && std::string_view(path).ends_with(".tmp")) calls = 0;
    return call<int>("open64", false, path, flags, mode);
}
ssize_t pread64(int file, void* data, size_t size, off64_t at) {
    return call<ssize_t>("pread64", false, file, data, size, at);
}
ssize_t pwrite64(int file, const void* data, size_t size, off64_t at) {
    return call<ssize_t>("pwrite64", true, file, data, size, at);
}
int ftruncate64(int file, off64_t size) { return call<int>("ftruncate64", true, file, size); }
int fsync(int file) { return call<int>("fsync", true, file); }
int fdatasync(int file) { return call<int>("fdatasync", true, file); }
int flock(int file, int operation) { return call<int>("flock", false, file, operation); }
int close(int file) { return call<int>("close", false, file); }
int rename(const char* from, const char* to) noexcept { return call<int>("rename", true, from, to); }
int unlink(const char* path) { return call<int>("unlink", false, path); }
int remove(const char* path) { return call<int>("remove", false, path); }
}
