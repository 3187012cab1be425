#pragma once

#include "engine/model/job.h"

#include <set>

namespace framerace {

enum class PythonLibrary { Framerace, OpenCv };

/// What Algorithm::writePython adds to. Its steps are the body of `process(image)`, or for a classifier of
/// `classify(train, labels, queries)`, and the last of them returns the answer.
class PythonScript {
public:
    /// `data` is what the algorithm loaded for the job, if it loads any.
    PythonScript(PythonLibrary library, Job job, BackendKind backend, Data data);

    bool forOpenCv() const { return m_library == PythonLibrary::OpenCv; }
    const Params& params() const { return m_job.params; }
    const Data& data() const { return m_data; }

    /// The parameter's value as a Python literal.
    std::string literal(const std::string& id) const;
    /// "name=value" for each of these parameters that is not at its default, with "_" in place of "-".
    std::vector<std::string> changed(const std::vector<std::string>& ids) const;
    /// The arguments of our package that say where the work runs. `threads` is its name for their number.
    std::vector<std::string> device(const std::string& threads) const;
    /// Throws InputError if the algorithm's back end of this name cannot take the parameters.
    void requireSupportBy(const std::string& backend) const;

    /// Takes what follows "import".
    void addImport(const std::string& module) { m_imports.insert("import " + module); }
    void addImport(const std::string& module, const std::string& name) {
        m_imports.insert("from " + module + " import " + name);
    }
    /// A statement that runs once, before the function.
    void addSetUp(std::string statement) { m_setUp.push_back(std::move(statement)); }
    void addStep(std::string statement) { m_steps.push_back(std::move(statement)); }
    /// A sentence on how the code differs from the job. It must hold none of the user's text.
    void addNote(std::string sentence) { m_notes.push_back(std::move(sentence)); }

    const std::vector<std::string>& notes() const { return m_notes; }
    /// The whole program. `signature` is the function's, and `main` follows it.
    std::string text(const std::string& signature, const std::vector<std::string>& main) const;

private:
    PythonLibrary m_library;
    Job m_job;
    BackendKind m_backend;
    Data m_data;
    std::set<std::string> m_imports;
    std::vector<std::string> m_setUp;
    std::vector<std::string> m_steps;
    std::vector<std::string> m_notes;
};

/// A string literal that holds any bytes. Those that are not UTF-8 are written as Python's file names are.
std::string pythonString(std::string_view text);

/// "function(a, b)", with the arguments of `more` at the end, and one to a line if they are long.
std::string pythonCall(const std::string& function, std::vector<std::string> arguments,
                       const std::vector<std::string>& more = {});

} // namespace framerace
