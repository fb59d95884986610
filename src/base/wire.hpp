// Numbers and texts as little-endian bytes, for formats that go from one machine to another.
#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string_view>

#include <tabula/value.hpp>

namespace tabula::detail {

class WireWriter {
public:
    /// A `number` up to this is one byte with its value.
    static constexpr std::uint64_t largest_in_one_byte = 0x7F;

    /// The low `size` bytes of the number.
    void fixed(std::uint64_t number, std::size_t size) {
        for (; size != 0; --size, number >>= 8) bytes.push_back(static_cast<std::byte>(number));
    }
    /// Seven bits in each byte, whose top bit says that another follows.
    void number(std::uint64_t number) {
        for (; number > largest_in_one_byte; number >>= 7)
            bytes.push_back(static_cast<std::byte>(number | 0x80));
        bytes.push_back(static_cast<std::byte>(number));
    }
    /// Its size, and then its bytes.
    void blob(std::span<const std::byte> content) {
        number(content.size());
        append(content);
    }
    void text(std::string_view text) { blob(std::as_bytes(std::span(text))); }
    void append(std::span<const std::byte> more) { bytes.insert(bytes.end(), more.begin(), more.end()); }

    Bytes bytes;
};

/// Past the end it gives zeros and has `failed`, so a caller need only ask before it acts on what it has
/// read.
class WireReader {
public:
    explicit WireReader(std::span<const std::byte> bytes) : bytes_(bytes) {}

    std::uint64_t fixed(std::size_t size) {
        const std::span<const std::byte> taken = take(size);
        std::uint64_t number = 0;
        if (taken.size() == 8 && std::endian::native == std::endian::little) {
            std::memcpy(&number, taken.data(), 8);
            return number;
        }
        for (std::size_t i = 0; i < taken.size(); ++i)
            number |= std::to_integer<std::uint64_t>(taken[i]) << (8 * i);
        return number;
    }
    std::uint64_t number() {
        if (at_ < bytes_.size() && bytes_[at_] < std::byte{0x80} && !failed_)
            return std::to_integer<std::uint64_t>(bytes_[at_++]);
        std::uint64_t number = 0;
        for (unsigned shift = 0; shift < 64; shift += 7) {
            const std::uint64_t byte = fixed(1);
            number |= (byte & 0x7F) << shift;
            if (byte < 0x80) return number;
        }
        failed_ = true;
        return 0;
    }
    /// These point into the bytes.
    std::span<const std::byte> blob() { return take(number()); }
    std::string_view text() {
        const std::span<const std::byte> taken = blob();
        return {reinterpret_cast<const char*>(taken.data()), taken.size()};
    }
    std::span<const std::byte> take(std::uint64_t size) {
        failed_ = failed_ || size > left();
        if (failed_) return {};
        at_ += static_cast<std::size_t>(size);
        return bytes_.subspan(at_ - static_cast<std::size_t>(size), static_cast<std::size_t>(size));
    }

    /// For a caller that has read something wrong. Returns false.
    bool give_up() {
        failed_ = true;
        return false;
    }
    bool failed() const { return failed_; }
    std::size_t position() const { return at_; }
    std::size_t left() const { return bytes_.size() - at_; }

private:
    std::span<const std::byte> bytes_;
    std::size_t at_ = 0;
    bool failed_ = false;
};

}  // namespace tabula::detail
