#include "engine/media/video_module/tone_mapping.h"

#include "engine/media/video_module/conversion.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace framerace::video {

namespace {

constexpr int signalBits = 12;
constexpr int toneSteps = 4096;
constexpr float brightest = 4; ///< Times paper white; the curve is flat from there on.

/// The light in cd/m² for a signal from 0 to 1, by ITU-R BT.2100. HLG is taken as on a display of 1000.
double lightOf(double signal, bool hlg) {
    if (hlg) {
        const double scene = signal <= 0.5 ? signal * signal / 3
                                           : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
        return 1000 * std::pow(scene, 1.2);
    }
    const double power = std::pow(signal, 1 / 78.84375);
    return 10000 *
           std::pow(std::max(power - 0.8359375, 0.0) / (18.8515625 - 18.6875 * power), 1 / 0.1593017578125);
}

struct ToneTables {
    explicit ToneTables(bool hlg) {
        constexpr double paperWhite = 203;
        for (std::size_t signal = 0; signal < light.size(); ++signal)
            light[signal] = static_cast<float>(
                lightOf(static_cast<double>(signal) / (light.size() - 1), hlg) / paperWhite);
        for (int step = 0; step <= toneSteps; ++step) {
            constexpr double knee = 0.7;
            const double given = brightest * std::pow(static_cast<double>(step) / toneSteps, 2);
            const double shown =
                given <= knee ? given : 1 - (1 - knee) * std::exp((knee - given) / (1 - knee));
            values[step] = static_cast<std::uint8_t>(std::lround(255 * std::pow(shown, 1 / 2.4)));
        }
    }

    /// The table goes by the square root, which leaves it enough steps in the shadows.
    std::uint8_t valueOf(float given) const {
        return values[static_cast<int>(std::sqrt(std::clamp(given / brightest, 0.F, 1.F)) * toneSteps)];
    }

    std::array<float, 1 << signalBits> light{};
    std::array<std::uint8_t, toneSteps + 1> values{};
};

} // namespace

void toneMap(const AVFrame& frame, std::uint8_t* bgr, std::size_t stride) {
    static const ToneTables hlg(true);
    static const ToneTables pq(false);
    const ToneTables& tables = frame.color_trc == AVCOL_TRC_ARIB_STD_B67 ? hlg : pq;
    // From the primaries of BT.2020 to those of BT.709, with blue first.
    using Mix = std::array<std::array<float, 3>, 3>;
    const Mix mix = frame.color_primaries == AVCOL_PRI_BT709 ? Mix{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}
                                                             : Mix{{{1.1187F, -0.1006F, -0.0182F},
                                                                    {-0.0083F, 1.1329F, -0.1246F},
                                                                    {-0.0728F, -0.5876F, 1.6605F}}};

    thread_local std::vector<std::uint16_t> signals;
    const std::size_t rowSamples = 3 * static_cast<std::size_t>(roundUp(frame.width, 64) + 64);
    signals.resize(rowSamples * frame.height);
    convertWithSwscale(frame, AV_PIX_FMT_BGR48, signals.data(), rowSamples * sizeof(std::uint16_t));
    for (int y = 0; y < frame.height; ++y) {
        const std::uint16_t* from = signals.data() + y * rowSamples;
        std::uint8_t* to = bgr + y * stride;
        for (int x = 0; x < frame.width; ++x, from += 3) {
            const auto light = [&](int channel) { return tables.light[from[channel] >> (16 - signalBits)]; };
            const std::array given{light(0), light(1), light(2)};
            for (const auto& shares : mix)
                *to++ = tables.valueOf(shares[0] * given[0] + shares[1] * given[1] + shares[2] * given[2]);
        }
    }
}

} // namespace framerace::video
