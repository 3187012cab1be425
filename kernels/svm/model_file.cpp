// LIBSVM's model files.

#include "kernels/core/error.h"
#include "kernels/svm/svm.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <numeric>

namespace framerace::svm {

namespace {

constexpr std::string_view blanks = " \t\r";

/// A small file may not ask for much memory, however high its indices.
constexpr double denseBytesForAnyFile = 256 << 20;
constexpr double denseBytesPerFileByte = 512;
constexpr int highestDenseIndex = 1 << 24;
constexpr int highestIndex = 2'000'000'000;
constexpr std::size_t largestFile = std::size_t{4} << 30;

/// What is left of one line.
struct Line {
    std::string_view text;
    int number = 0;

    /// Empty at the end of the line.
    std::string_view nextWord() {
        text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
        const auto end =
            std::find_if(text.begin(), text.end(), [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
        const std::string_view word(text.begin(), end);
        text.remove_prefix(word.size());
        return word;
    }
};

/// A word of a file that may be anything, fit for a message.
std::string quoted(std::string_view word) {
    constexpr std::size_t longest = 24;
    std::string shown(word.substr(0, longest));
    std::replace_if(
        shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    return fmt::format("'{}{}'", shown, word.size() > longest ? "..." : "");
}

class Reader {
public:
    Reader(std::string_view text, const std::string& name, std::stop_token stop)
        : m_rest(text), m_fileBytes(text.size()), m_name(name), m_stop(std::move(stop)) {}

    /// Collects the keyword lines, up to `SV`.
    void readHeader() {
        constexpr std::array known{"svm_type",          "kernel_type", "degree", "gamma", "coef0", "nr_class",
                                   "total_sv",          "rho",         "label",  "nr_sv", "probA", "probB",
                                   "prob_density_marks"};
        if (m_rest.starts_with("\xEF\xBB\xBF"))
            m_rest.remove_prefix(3);
        for (Line line; nextLine(line);) {
            const std::string_view keyword = line.nextWord();
            if (keyword == "SV")
                return;
            if (keyword == "solver_type")
                fail(line, "this is a LIBLINEAR model, not a LIBSVM model");
            if (std::find(known.begin(), known.end(), keyword) == known.end())
                fail(line, fmt::format("{} is not a keyword of a LIBSVM model", quoted(keyword)));
            if (!m_header.emplace(keyword, line).second)
                fail(line, fmt::format("a second '{}' line", keyword));
        }
        failHere(m_header.empty() ? "the file is empty" : "the file ends before its 'SV' line");
    }

    Model read(Storage storage) {
        readHeader();
        Model model;
        model.nu = readType();
        model.kernel = readKernel();
        const int classes = integer("nr_class", 1, maxClasses);
        const int total = integer("total_sv", 0, std::numeric_limits<int>::max());
        model.rho = numbers<double>("rho", classes * (classes - 1) / 2);
        model.labels = numbers<int>("label", classes);
        model.counts = numbers<int>("nr_sv", classes);
        if (*std::min_element(model.counts.begin(), model.counts.end()) < 0 ||
            std::accumulate(model.counts.begin(), model.counts.end(), 0LL) != total)
            fail(header("nr_sv"), fmt::format("these are not counts that add up to total_sv, {}", total));
        readVectors(model, total, storage);
        return model;
    }

private:
    [[noreturn]] void fail(const Line& line, const std::string& cause) const {
        throw InputError(fmt::format("{}: line {}: {}", m_name, std::max(line.number, 1), cause));
    }
    [[noreturn]] void failHere(const std::string& cause) const { fail({{}, m_lineNumber}, cause); }

    /// Skips blank lines.
    bool nextLine(Line& line) {
        while (!m_rest.empty()) {
            throwIfStopped(m_stop);
            line = {m_rest.substr(0, m_rest.find('\n')), ++m_lineNumber};
            m_rest.remove_prefix(std::min(line.text.size() + 1, m_rest.size()));
            if (line.text.find_first_not_of(blanks) != std::string_view::npos)
                return true;
        }
        return false;
    }

    Line header(std::string_view keyword) const {
        const auto found = m_header.find(keyword);
        if (found == m_header.end())
            failHere(fmt::format("there is no '{}' line before 'SV'", keyword));
        return found->second;
    }

    template <typename T>
    T number(std::string_view word, const Line& line) const {
        const char* end = word.data() + word.size();
        T value{};
        const auto parsed = std::from_chars(word.data() + (word.starts_with('+') ? 1 : 0), end, value);
        if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(value))
            fail(line, fmt::format("{} is not {}", quoted(word),
                                   std::is_integral_v<T> ? "a 32-bit whole number" : "a finite number"));
        return value;
    }

    template <typename T>
    std::vector<T> numbers(std::string_view keyword, std::size_t count) const {
        Line line = header(keyword);
        std::vector<T> values;
        for (auto word = line.nextWord(); !word.empty() && values.size() <= count; word = line.nextWord())
            values.push_back(number<T>(word, line));
        if (values.size() != count)
            fail(line, fmt::format("'{}' needs {} value{}", keyword, count, count == 1 ? "" : "s"));
        return values;
    }

    int integer(std::string_view keyword, int least, int most) const {
        const int value = numbers<int>(keyword, 1)[0];
        if (value < least || value > most)
            fail(header(keyword), fmt::format("{} is {}, outside {} to {}", keyword, value, least, most));
        return value;
    }

    bool readType() const {
        Line line = header("svm_type");
        const std::string_view type = line.nextWord();
        if (type != "c_svc" && type != "nu_svc")
            fail(line,
                 fmt::format("models of type {} are not supported, only the classifiers c_svc and nu_svc",
                             quoted(type)));
        return type == "nu_svc";
    }

    Kernel readKernel() const {
        Line line = header("kernel_type");
        const std::string_view name = line.nextWord();
        const auto found = std::find(kernelNames.begin(), kernelNames.end(), name);
        if (found == kernelNames.end())
            fail(line, fmt::format("the kernel {} is not supported, only {}", quoted(name),
                                   fmt::join(kernelNames, ", ")));
        Kernel kernel{static_cast<KernelType>(found - kernelNames.begin())};
        if (kernel.type == KernelType::Polynomial)
            kernel.degree = integer("degree", 0, std::numeric_limits<int>::max());
        if (kernel.type != KernelType::Linear)
            kernel.gamma = numbers<double>("gamma", 1)[0];
        if (kernel.type == KernelType::Polynomial || kernel.type == KernelType::Sigmoid)
            kernel.coef0 = numbers<double>("coef0", 1)[0];
        return kernel;
    }

    /// Memory follows what the file holds, not what its header claims.
    void readVectors(Model& model, int total, Storage storage) {
        const int columns = model.classes() - 1;
        // A coefficient takes two bytes at least, so a file that claims more vectors fails before they
        // overflow.
        const std::size_t room = columns == 0 ? total : m_rest.size() / 2 / columns + 1;
        model.coefficients = Matrix<double>(static_cast<int>(std::min<std::size_t>(total, room)), columns);
        SparseMatrix::Entries entries;
        entries.reserve(std::count(m_rest.begin(), m_rest.end(), ':'));
        int lastIndex = 0;
        Line line;
        for (int vector = 0; vector < total; ++vector) {
            if (!nextLine(line))
                failHere(fmt::format("the file ends after {} of its {} vectors", vector, total));
            for (int column = 0; column < columns; ++column) {
                const std::string_view word = line.nextWord();
                if (word.empty() || word.find(':') != std::string_view::npos)
                    fail(line, fmt::format("the vector has {} of its {} coefficients", column, columns));
                model.coefficients.row(vector)[column] = number<double>(word, line);
            }
            lastIndex = std::max(lastIndex, readEntries(line, entries));
        }
        while (nextLine(line)) // LIBSVM stops here, which leaves room for comments.
            if (!line.text.starts_with('#'))
                fail(line, fmt::format("there are more vectors than total_sv, {}", total));

        model.firstIndex = std::ranges::count(entries.indices, 0) > 0 ? 0 : 1;
        for (int& index : entries.indices)
            index -= model.firstIndex;
        const SparseMatrix vectors(std::move(entries), lastIndex + 1 - model.firstIndex);
        const double bytes = static_cast<double>(total) * lastIndex * sizeof(double);
        if (lastIndex > highestDenseIndex ||
            bytes > std::max(denseBytesForAnyFile, denseBytesPerFileByte * m_fileBytes) ||
            (storage == Storage::Compact &&
             isMostlyZeros(total, vectors.columns(), vectors.view().entries())))
            model.sparseVectors = vectors;
        else
            model.vectors = expanded(vectors.view());
    }

    /// Returns the last index.
    int readEntries(Line& line, SparseMatrix::Entries& entries) const {
        int previous = -1;
        for (auto word = line.nextWord(); !word.empty(); word = line.nextWord()) {
            const std::size_t colon = word.find(':');
            if (colon == std::string_view::npos)
                fail(line, fmt::format("{} is not of the form index:value", quoted(word)));
            const int index = number<int>(word.substr(0, colon), line);
            if (index <= previous)
                fail(line, fmt::format("index {} is negative or not above the one before it", index));
            if (index > highestIndex)
                fail(line, fmt::format("index {} is too high; the limit is {}", index, highestIndex));
            entries.add(index, number<double>(word.substr(colon + 1), line));
            previous = index;
        }
        entries.endRow();
        return previous;
    }

    std::string_view m_rest;
    std::size_t m_fileBytes;
    const std::string& m_name;
    std::stop_token m_stop;
    int m_lineNumber = 0;
    std::map<std::string_view, Line> m_header;
};

} // namespace

Model parseModel(std::string_view text, const std::string& name, std::stop_token stop, Storage storage) {
    return Reader(text, name, std::move(stop)).read(storage);
}

std::string readModelText(const std::string& path) {
    const auto close = [](std::FILE* opened) { std::fclose(opened); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
    std::string text;
    std::error_code unknown;
    if (const std::size_t size = std::filesystem::file_size(path, unknown); size <= largestFile)
        text.reserve(size); // Growing by steps would hold much of it twice.
    std::vector<char> block(1 << 16);
    while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
        const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
        text.append(block.data(), count);
        if (std::memchr(block.data(), 0, count) != nullptr)
            break; // Not text. The parser says where, and a large file of another kind is left unread.
        if (text.size() > largestFile)
            throw InputError(fmt::format("{}: the file is larger than {} GiB", path, largestFile >> 30));
    }
    if (!file || std::ferror(file.get()))
        throw InputError(fmt::format("{}: {}", path, std::strerror(errno)));
    return text;
}

std::string formatModel(const Model& model) {
    validate(model);
    std::string text;
    const auto out = std::back_inserter(text);
    const Kernel& kernel = model.kernel;
    const SparseView vectors = model.supportVectors();
    fmt::format_to(out, "svm_type {}\nkernel_type {}\n", model.nu ? "nu_svc" : "c_svc",
                   kernelNames.at(static_cast<int>(kernel.type)));
    if (kernel.type == KernelType::Polynomial)
        fmt::format_to(out, "degree {}\n", kernel.degree);
    if (kernel.type != KernelType::Linear)
        fmt::format_to(out, "gamma {}\n", kernel.gamma);
    if (kernel.type == KernelType::Polynomial || kernel.type == KernelType::Sigmoid)
        fmt::format_to(out, "coef0 {}\n", kernel.coef0);
    fmt::format_to(out, "nr_class {}\ntotal_sv {}\nrho {}\nlabel {}\nnr_sv {}\nSV\n", model.classes(),
                   vectors.rows, fmt::join(model.rho, " "), fmt::join(model.labels, " "),
                   fmt::join(model.counts, " "));
    for (int vector = 0; vector < vectors.rows; ++vector) {
        for (const double coefficient :
             std::span(model.coefficients.row(vector), model.coefficients.columns()))
            fmt::format_to(out, "{} ", coefficient);
        const SparseRow row = vectors.row(vector);
        for (int entry = 0; entry < row.size; ++entry)
            if (row.values[entry] != 0)
                fmt::format_to(out, "{}:{} ", row.column(entry) + model.firstIndex, row.values[entry]);
        text += '\n';
    }
    return text;
}

} // namespace framerace::svm
