#include "engine/media/pictures/stored_samples.h"

#include <bit>
#include <limits>

namespace framerace {

namespace {

int rowChannels(const SampleLayout& layout) {
    return std::min(layout.colours, 3) + (layout.alphaBand > 0 ? 1 : 0);
}

/// A SampleScaling for samples of one type, by a table where they are few enough.
template <typename T>
class Narrower {
public:
    explicit Narrower(const SampleRange& range) : m_scaling{range, {}} {
        if constexpr (sizeof(T) <= 2) {
            m_table.resize(1 << (8 * sizeof(T)));
            for (std::size_t bits = 0; bits < m_table.size(); ++bits)
                m_table[bits] = m_scaling(static_cast<T>(bits));
        }
    }

    std::uint8_t operator()(T sample) const {
        if constexpr (sizeof(T) <= 2)
            return m_table[static_cast<std::make_unsigned_t<T>>(sample)];
        else
            return m_scaling(sample);
    }

private:
    SampleScaling m_scaling;
    std::vector<std::uint8_t> m_table;
};

/// The alpha that hides all behind it. A picture of 12 bits in samples of 16 has 4095 there, for example.
template <typename T>
double opaqueOf(const StoredSamples& page) {
    const SampleLayout& layout = page.layout;
    const std::span<const T> samples = page.as<T>();
    T highest = 0;
    for (std::size_t at = layout.alphaBand; layout.alphaBand > 0 && layout.deep() && at < samples.size();
         at += layout.bands)
        highest = std::max(highest, samples[at]);
    if constexpr (std::is_floating_point_v<T>)
        return std::max<double>(highest, 1);
    else
        return highest >= std::int64_t{255} && std::has_single_bit(static_cast<std::uint64_t>(highest) + 1)
                   ? highest
                   : std::numeric_limits<T>::max();
}

template <typename T>
Image narrowed(const StoredSamples& page, const SampleRange& range, const Decoding& decoding) {
    const SampleLayout& layout = page.layout;
    const Narrower<T> colour(range);
    const SampleScaling alpha{{0, opaqueOf<T>(page)}, {}};
    const auto readRow = [&, width = layout.size.width, bands = layout.bands, colours = layout.colours,
                          alphaBand = layout.alphaBand](std::uint8_t* row, int y) {
        const T* pixel = page.as<T>().data() + static_cast<std::size_t>(y) * width * bands;
        for (int x = 0; x < width; ++x, pixel += bands) {
            for (int band = std::min(colours, 3) - 1; band >= 0; --band)
                *row++ = colours == 4 ? (255 - colour(pixel[band])) * (255 - colour(pixel[3])) / 255
                                      : colour(pixel[band]);
            if (alphaBand > 0)
                *row++ = alpha(pixel[alphaBand]);
        }
    };
    return decoding.fill(layout.size, rowChannels(layout), readRow);
}

} // namespace

void makeRoom(const SampleLayout& layout, Decoding& decoding) {
    decoding.makeRoom(layout.size, rowChannels(layout), layout.bytes(), layout.orientation);
}

SampleScaling findScaling(const SampleLayout& first, int count,
                          const std::function<StoredSamples(int)>& pageAt) {
    const auto find = [&]<typename T>(T /*zero*/) {
        const bool stated = std::is_unsigned_v<T> && first.white > 0;
        const int bits = stated ? std::bit_width(static_cast<unsigned>(first.white)) : 8 * sizeof(T);
        RangeFinder<T> finder(first.size.area() * first.colours * count, bits);
        for (int at = 0; at < count; ++at) {
            const StoredSamples page = pageAt(at);
            if (!page.samples || page.layout.type != first.type)
                continue;
            const std::span<const T> samples = page.as<T>();
            const bool allColours = page.layout.bands == page.layout.colours;
            for (std::size_t i = 0; i < samples.size(); i += allColours ? samples.size() : page.layout.bands)
                finder.add(allColours ? samples : samples.subspan(i, page.layout.colours),
                           page.layout.missing);
        }
        SampleScaling scaling = finder.scaling();
        if (stated && scaling.note.empty())
            scaling.range.high = first.white;
        return scaling;
    };
    return std::visit(find, first.type);
}

Image toPicture(const StoredSamples& stored, const SampleScaling* shared, Decoding& decoding) {
    const SampleLayout& layout = stored.layout;
    SampleScaling scaling{{0, layout.white > 0 ? layout.white : 255.0}, {}};
    if (const auto& given = decoding.request().range; layout.deep() && given)
        scaling.range = *given;
    else if (layout.deep())
        scaling = shared != nullptr ? *shared : findScaling(layout, 1, [&](int) { return stored; });
    if (!scaling.note.empty())
        decoding.notes.push_back(scaling.note);
    if (layout.bands > layout.colours + (layout.alphaBand > 0 ? 1 : 0))
        decoding.notes.emplace_back(layout.colours == 1
                                        ? fmt::format("only the first of {} bands was read", layout.bands)
                                        : fmt::format("only the first {} of {} bands were read, as {}",
                                                      layout.colours, layout.bands,
                                                      layout.colours == 4 ? "CMYK" : "RGB"));
    const Image picture = std::visit(
        [&]<typename T>(T /*zero*/) { return narrowed<T>(stored, scaling.range, decoding); }, layout.type);
    return decoding.upright(picture, layout.orientation);
}

} // namespace framerace
