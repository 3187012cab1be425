#pragma once

namespace framerace {

/// Makes the bundle's own font the default, so that text is drawn on a server with no fonts. Call it once the
/// QApplication exists; does nothing outside a bundle.
void loadBundledFonts();

} // namespace framerace
