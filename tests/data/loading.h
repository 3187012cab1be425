#pragma once

// Loads data sets that a test writes into the current folder, and shows them as text.

#include "engine/data/data_file.h"
#include "engine/data/problem.h"
#include "tests/support/support.h"

namespace framerace::test {

/// `flags` is such as "missing=drop scale=0..1".
inline Params paramsOf(const QString& flags) {
    Algorithm algorithm;
    addDataSets(algorithm, Precision::Double);
    Params params = algorithm.defaults();
    for (const QString& flag : flags.split(' ', Qt::SkipEmptyParts)) {
        const std::string id = flag.section('=', 0, 0).toStdString();
        params.set(id, algorithm.param(id).parse(flag.section('=', 1).toStdString()));
    }
    return params;
}

/// Such as "1.5 2 a|3 4 b".
inline QString textOf(const Problem& problem, const Rows& rows) {
    QStringList lines;
    for (int row = 0; row < rows.count(); ++row) {
        QStringList words;
        for (int feature = 0; feature < problem.dimensions(); ++feature)
            words += QString::number(rows.at(row, feature), 'g', 10);
        if (!rows.labels.empty())
            words += rows.labels[row] == unknownLabel
                         ? "?"
                         : problem.encoding.classes.nameOf(rows.labels[row]).c_str();
        lines += words.join(' ');
    }
    return lines.join('|');
}

inline QString notesOf(const Problem& problem) {
    QStringList notes;
    for (const Message& note : problem.notes)
        notes += withFlags(note).c_str();
    return notes.join('\n');
}

struct Options {
    Precision precision = Precision::Float;
    std::optional<Encoding> model;
    bool trainingOnly = false;
    std::stop_token stop;
};

inline std::string write(const QString& name, const QByteArray& contents) {
    QFile file(name);
    if (!file.open(QIODevice::WriteOnly) || file.write(contents) != contents.size())
        qFatal("Cannot write %s", qPrintable(name));
    return name.toStdString();
}

inline auto load(const std::string& input, const QString& flags = {},
                 const Options& options = {Precision::Double}) {
    DataRequest request{.trainingOnly = options.trainingOnly, .stop = options.stop};
    if (input != generatedInput)
        request.file = readDataFile(input);
    return std::make_shared<Problem>(loadProblem(request, paramsOf(flags), options.precision, options.model));
}

inline auto train(const QByteArray& contents, const QString& flags = {}) {
    return load(write("d", contents), flags, {.precision = Precision::Double, .trainingOnly = true});
}

} // namespace framerace::test
