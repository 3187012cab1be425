#include "cli/command_line.h"
#include "engine/algorithms/built_in.h"

int main(int argc, char** argv) {
    return framerace::cli::runCommandLine(argc, argv, framerace::builtInCatalog());
}
