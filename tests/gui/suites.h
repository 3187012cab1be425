#pragma once

#include <QObject>

#include <memory>

namespace framerace::test {

/// Models and drawing, without a window.
std::unique_ptr<QObject> makePartsSuite();
/// The window on still pictures.
std::unique_ptr<QObject> makeExploreSuite();
/// The window on folders and videos.
std::unique_ptr<QObject> makePlaybackSuite();
/// The window on a detector's boxes: true ones, following, and the work that is restored.
std::unique_ptr<QObject> makeBoxesSuite();
/// The window on data sets.
std::unique_ptr<QObject> makeDataSuite();
/// The window with its work on a server.
std::unique_ptr<QObject> makeHostsSuite();
/// The Tune tab.
std::unique_ptr<QObject> makeTuneSuite();
/// Opening and editing a user's own kernel.
std::unique_ptr<QObject> makeKernelSuite();
/// The tools for making it faster.
std::unique_ptr<QObject> makeWorkshopSuite();

} // namespace framerace::test
