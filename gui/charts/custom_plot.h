#pragma once

// QCustomPlot's header uses Qt's keywords, which this project switches off.
#define signals Q_SIGNALS
#define foreach Q_FOREACH
#include <qcustomplot.h>
#undef signals
#undef foreach
