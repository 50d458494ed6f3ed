#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <algorithm>
#include <cstdint>
#include <cwchar>
#include <system_error>

#include "host.h"
#include "system.h"

namespace {

constexpr DWORD pipe_bytes = 64 << 20;  // the longest message, so that a write to a hung child does not wait

void require(bool succeeded) {
    if (!succeeded) throw Failure(std::system_category().message(int(GetLastError())));
}

struct Handle {
    HANDLE value = nullptr;

    Handle() = default;
    Handle(const Handle&) = delete;
    ~Handle() {
        if (value && value != INVALID_HANDLE_VALUE) CloseHandle(value);
    }
};

std::wstring wide(const std::string& text) { return std::filesystem::u8path(text).wstring(); }

// Our words hold no quote and do not end in a backslash, so quotes around each are enough.
std::wstring command_line(const std::vector<std::string>& command, const std::vector<HANDLE>& handles) {
    std::wstring line;
    for (const std::string& word : command) line += L'"' + wide(word) + L"\" ";
    for (const HANDLE handle : handles) line += std::to_wstring(reinterpret_cast<std::uintptr_t>(handle)) + L' ';
    return line;
}

std::wstring environment_without(const std::vector<std::string>& withheld) {
    std::wstring block;
    wchar_t* all = GetEnvironmentStringsW();
    for (const wchar_t* variable = all; *variable; variable += std::wcslen(variable) + 1) {
        const auto starts = [&](const std::string& name) { return !_wcsnicmp(variable, wide(name).c_str(), name.size()); };
        if (std::none_of(withheld.begin(), withheld.end(), starts)) block.append(variable).push_back(L'\0');
    }
    FreeEnvironmentStringsW(all);
    return block + L'\0';
}

class WindowsChild : public Child {
public:
    WindowsChild(const std::vector<std::string>& command, const std::vector<std::string>& withheld) {
        Handle childs_input, childs_output;
        require(CreatePipe(&childs_input.value, &output_.value, nullptr, pipe_bytes));
        require(CreatePipe(&input_.value, &childs_output.value, nullptr, 0));
        open_memory();
        std::vector<HANDLE> inherited = {childs_input.value, childs_output.value, memory_.value};
        for (const HANDLE handle : inherited) require(SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));

        // The job ends the child, and the interpreter that a virtual environment's launcher starts, when the host dies.
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {};
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        require((job_.value = CreateJobObjectW(nullptr, nullptr)) != nullptr);
        require(SetInformationJobObject(job_.value, JobObjectExtendedLimitInformation, &limits, sizeof limits));
        spawn(command_line(command, inherited), environment_without(withheld), inherited);
        SetHandleInformation(memory_.value, HANDLE_FLAG_INHERIT, 0);
    }

    ~WindowsChild() override {
        for (void* view : views_) UnmapViewOfFile(view);
    }

    bool read(void* to, std::size_t size) override {
        DWORD count = 0;
        for (std::size_t done = 0; done < size; done += count)
            if (!ReadFile(input_.value, static_cast<char*>(to) + done, DWORD(size - done), &count, nullptr)) return false;
        return true;
    }

    bool write(const void* from, std::size_t size) override {
        DWORD count = 0;
        return WriteFile(output_.value, from, DWORD(size), &count, nullptr) && count == size;
    }

    char* map(std::size_t offset, std::size_t size) override {
        const std::uint64_t start = offset, end = start + size;
        Handle mapping;
        require((mapping.value = CreateFileMappingW(memory_.value, nullptr, PAGE_READWRITE, DWORD(end >> 32), DWORD(end), nullptr)) != nullptr);
        void* view = MapViewOfFile(mapping.value, FILE_MAP_WRITE, DWORD(start >> 32), DWORD(start), size);
        require(view != nullptr);
        views_.push_back(view);
        return static_cast<char*>(view);
    }

    void stop() override { TerminateJobObject(job_.value, 1); }

private:
    // A temporary file stays in the cache, and is deleted with its last handle.
    void open_memory() {
        wchar_t name[MAX_PATH];
        require(GetTempFileNameW(std::filesystem::temp_directory_path().c_str(), L"twn", 0, name) != 0);
        memory_.value = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, nullptr, CREATE_ALWAYS,
                                    FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr);
        require(memory_.value != INVALID_HANDLE_VALUE);
    }

    void spawn(std::wstring line, std::wstring environment, std::vector<HANDLE>& inherited) {
        SIZE_T size = 0;
        InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
        std::vector<char> attributes(size);
        STARTUPINFOEXW startup = {};
        startup.StartupInfo.cb = sizeof startup;
        startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
        require(InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size));
        const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)> list(
            startup.lpAttributeList, DeleteProcThreadAttributeList);
        require(UpdateProcThreadAttribute(list.get(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited.data(),
                                          inherited.size() * sizeof(HANDLE), nullptr, nullptr));
        PROCESS_INFORMATION started;
        require(CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE,
                               EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT | CREATE_NO_WINDOW | CREATE_SUSPENDED,
                               environment.data(), nullptr, &startup.StartupInfo, &started));
        Handle process, thread;
        process.value = started.hProcess, thread.value = started.hThread;
        if (!AssignProcessToJobObject(job_.value, process.value)) {
            TerminateProcess(process.value, 1);
            throw Failure("it cannot be tied to the host's life");
        }
        ResumeThread(thread.value);
    }

    Handle input_, output_, memory_, job_;
    std::vector<void*> views_;
};

}  // namespace

std::unique_ptr<Child> start_child(const std::vector<std::string>& command, const std::vector<std::string>& withheld, double) {
    return std::make_unique<WindowsChild>(command, withheld);
}

std::filesystem::path path_of_plugin() {
    HMODULE module = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       reinterpret_cast<const wchar_t*>(&pipe_bytes), &module);
    std::wstring name(32768, L'\0');
    name.resize(GetModuleFileNameW(module, name.data(), DWORD(name.size())));
    return name;
}

std::string environment_variable(const char* name) {
    std::wstring value(32768, L'\0');
    value.resize(GetEnvironmentVariableW(wide(name).c_str(), value.data(), DWORD(value.size())));
    return std::filesystem::path(value).u8string();
}
