// What the plug-in and the engine send each other. engine/twinshutter/hosts/protocol.py describes the protocol.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

using Message = std::vector<std::string>;  // a verb, and then its fields

struct Envelope {
    std::uint32_t size, conversation;
};

inline std::string packed(const std::vector<double>& numbers) {
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)};
}

inline std::vector<double> unpacked(const std::string& field) {
    std::vector<double> numbers(field.size() / sizeof(double));
    if (!numbers.empty()) std::memcpy(numbers.data(), field.data(), numbers.size() * sizeof(double));
    return numbers;
}

inline std::string encoded(std::uint32_t conversation, const Message& message) {
    std::string bytes(sizeof(Envelope), '\0');
    for (const std::string& field : message) {
        const std::uint32_t size = std::uint32_t(field.size());
        bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
    }
    const Envelope envelope = {std::uint32_t(bytes.size() - sizeof(Envelope)), conversation};
    std::memcpy(bytes.data(), &envelope, sizeof envelope);
    return bytes;
}

// From the bytes after an envelope; nothing if they are no message.
inline std::optional<Message> decoded(const std::string& bytes) {
    Message message;
    for (std::size_t at = 0; at < bytes.size();) {
        std::uint32_t size;
        if (bytes.size() - at < sizeof size) return {};
        std::memcpy(&size, &bytes[at], sizeof size);
        at += sizeof size;
        if (bytes.size() - at < size) return {};
        message.push_back(bytes.substr(at, size));
        at += size;
    }
    if (message.empty()) return {};
    return message;
}
