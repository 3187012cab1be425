#include "gui/workshop/code_editor.h"

#include "gui/shortcuts.h"
#include "gui/theme.h"
#include "gui/widgets.h"

#include <QApplication>
#include <QFontDatabase>
#include <QKeyEvent>

namespace framerace::ui {
namespace {

/// The numbers of the marker, the indicator and the annotation's style of errors. Those of warnings follow.
constexpr int errorMarker = 0;
constexpr int errorIndicator = 8;
constexpr int errorStyle = 200;

class CudaLexer : public QsciLexerCPP {
public:
    using QsciLexerCPP::QsciLexerCPP;

    const char* keywords(int set) const override {
        static const std::string language =
            std::string(QsciLexerCPP::keywords(1)) +
            " alignas alignof concept consteval constexpr constinit decltype final noexcept nullptr override "
            "requires static_assert thread_local __constant__ __device__ __forceinline__ __global__ __host__ "
            "__launch_bounds__ __managed__ __noinline__ __restrict__ __shared__";
        constexpr const char* builtIn =
            "blockDim blockIdx gridDim threadIdx warpSize __syncthreads __syncwarp __ballot_sync __shfl_sync "
            "__shfl_down_sync __shfl_up_sync __shfl_xor_sync atomicAdd atomicCAS atomicMax atomicMin dim3 "
            "float2 float4 int2 int4 uchar4 uint4 int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t "
            "uint64_t "
            "size_t";
        return set == 1 ? language.c_str() : set == 2 ? builtIn : nullptr;
    }
};

struct SyntaxColours {
    QColor keyword, builtIn, number, string, comment, directive;
};

SyntaxColours syntaxColours() {
    if (currentTheme() == Theme::Dark)
        return {0xC89BF5U, 0x6CB6FFU, 0xF0B072U, 0x8DDB9CU, 0x8A94A6U, 0x5FCFC4U};
    return {0x7B2FBEU, 0x1559C0U, 0xA34E00U, 0x1A7338U, 0x636D7DU, 0x0A7078U};
}

QColor colourOfLevel(int level, const QPalette& palette) {
    return level == 0 ? toneColour(Tone::Bad, palette)
                      : QColor(currentTheme() == Theme::Dark ? 0xE8BE55U : 0x8A6100U);
}

QColor tinted(const QColor& paper, const QColor& ink, float share) {
    return QColor::fromRgbF(std::lerp(paper.redF(), ink.redF(), share),
                            std::lerp(paper.greenF(), ink.greenF(), share),
                            std::lerp(paper.blueF(), ink.blueF(), share));
}

} // namespace

QFont codeFont() {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    if (!QFontInfo(font).fixedPitch())
        font.setFamily("DejaVu Sans Mono"); // The bundle brings it along.
    font.setPointSizeF(QApplication::font().pointSizeF());
    return font;
}

CodeEditor::CodeEditor(const std::string& name, const std::string& bytes) : m_name(name) {
    setObjectName("code:" + qs(name));
    setAccessibleName(qs(name));
    setProperty(takesTypingKeys, true);
    setFrameShape(QFrame::NoFrame);
    setUtf8(true);
    if (name.ends_with(".json"))
        setLexer(new QsciLexerJSON(this));
    else
        setLexer(new CudaLexer(this));
    // We do not know which macros the compiler has, so no branch may be grayed out.
    SendScintilla(SCI_SETPROPERTY, "lexer.cpp.track.preprocessor", "0");
    setEolMode(bytes.find("\r\n") == std::string::npos ? EolUnix : EolWindows);
    setAutoIndent(true);
    setIndentationsUseTabs(bytes.find("\n\t") != std::string::npos);
    setTabWidth(4);
    setBackspaceUnindents(true);
    setBraceMatching(SloppyBraceMatch);
    setCaretLineVisible(true);
    setCaretWidth(2);
    setMarginLineNumbers(0, true);
    setMarginWidth(1, 14);
    setScrollWidth(1);
    setScrollWidthTracking(true);
    setAnnotationDisplay(AnnotationStandard);
    for (const int level : {0, 1}) {
        markerDefine(Circle, errorMarker + level);
        indicatorDefine(SquiggleIndicator, errorIndicator + level);
    }
    // These are the window's: theme, and zoom, which would leave the margins behind.
    for (const int key : {Qt::Key_T, Qt::Key_Plus, Qt::Key_Minus})
        if (QsciCommand* command = standardCommands()->boundTo(static_cast<int>(Qt::CTRL) | key))
            command->setKey(0);
    standardCommands()
        ->find(QsciCommand::Redo)
        ->setAlternateKey(QKeyCombination(Qt::CTRL | Qt::SHIFT, Qt::Key_Z).toCombined());
    followTheme();
    replaceContents(bytes);
    SendScintilla(SCI_EMPTYUNDOBUFFER);
}

std::string CodeEditor::contents() const {
    return {static_cast<const char*>(SendScintillaPtrResult(SCI_GETCHARACTERPOINTER)),
            static_cast<std::size_t>(length())};
}

void CodeEditor::replaceContents(const std::string& bytes) {
    const std::string old = contents();
    if (old == bytes)
        return;
    const auto head = std::ranges::mismatch(old, bytes).in1 - old.begin();
    const auto tail =
        std::mismatch(old.rbegin(), old.rend() - head, bytes.rbegin(), bytes.rend() - head).first -
        old.rbegin();
    SendScintilla(SCI_SETTARGETRANGE, head, static_cast<long>(std::ssize(old) - tail));
    SendScintilla(SCI_REPLACETARGET, static_cast<std::uintptr_t>(std::ssize(bytes) - head - tail),
                  bytes.data() + head);
}

void CodeEditor::showDiagnostics(const std::vector<custom::Diagnostic>& diagnostics) {
    markerDeleteAll();
    clearAnnotations();
    for (const int level : {0, 1})
        clearIndicatorRange(0, 0, lines(), 0, errorIndicator + level);
    for (const custom::Diagnostic& found : diagnostics) {
        if (found.file != m_name || found.line < 1 || found.severity == custom::Severity::Note)
            continue;
        const int line = std::min(found.line, lines()) - 1;
        if (markersAtLine(line) != 0) // The later ones mostly follow from the first.
            continue;
        const int level = found.severity == custom::Severity::Error ? 0 : 1;
        markerAdd(line, errorMarker + level);
        annotate(line, QString(indentation(line), ' ') + qs(found.text), errorStyle + level);
        const long first = SendScintilla(SCI_GETLINEINDENTPOSITION, line);
        SendScintilla(SCI_SETINDICATORCURRENT, errorIndicator + level);
        SendScintilla(SCI_INDICATORFILLRANGE, first, SendScintilla(SCI_GETLINEENDPOSITION, line) - first);
    }
}

void CodeEditor::goTo(int line, int column) {
    const int row = std::clamp(line, 1, lines()) - 1;
    SendScintilla(SCI_GOTOPOS,
                  SendScintilla(SCI_FINDCOLUMN, row, static_cast<long>(std::max(column - 1, 0))));
    SendScintilla(SCI_VERTICALCENTRECARET);
}

bool CodeEditor::event(QEvent* event) {
    if (event->type() == QEvent::PaletteChange && lexer())
        followTheme();
    if (event->type() == QEvent::ShortcutOverride &&
        static_cast<QKeyEvent*>(event)->matches(QKeySequence::Save)) {
        event->accept();
        return true;
    }
    return QsciScintilla::event(event);
}

void CodeEditor::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::Save))
        saveRequested();
    else
        QsciScintilla::keyPressEvent(event);
}

void CodeEditor::followTheme() {
    const QPalette colours = QApplication::palette();
    const QColor paper = colours.base().color();
    const QColor ink = colours.text().color();
    const SyntaxColours syntax = syntaxColours();
    QsciLexer& styles = *lexer();
    styles.setDefaultPaper(paper);
    styles.setPaper(paper);
    styles.setColor(ink);
    styles.setFont(codeFont());
    styles.setEolFill(false);
    const auto paint = [&](const QColor& colour, std::initializer_list<int> kinds) {
        for (const int kind : kinds)
            styles.setColor(colour, kind);
    };
    if (qobject_cast<QsciLexerJSON*>(&styles)) {
        using Json = QsciLexerJSON;
        paint(syntax.builtIn, {Json::Property});
        paint(syntax.keyword, {Json::Keyword});
        paint(syntax.number, {Json::Number});
        paint(syntax.string,
              {Json::String, Json::UnclosedString, Json::EscapeSequence, Json::IRI, Json::IRICompact});
        paint(syntax.comment, {Json::CommentLine, Json::CommentBlock});
    } else {
        using Cpp = QsciLexerCPP;
        paint(syntax.builtIn, {Cpp::KeywordSet2});
        paint(syntax.keyword, {Cpp::Keyword});
        paint(syntax.number, {Cpp::Number});
        paint(syntax.string,
              {Cpp::DoubleQuotedString, Cpp::SingleQuotedString, Cpp::RawString, Cpp::UnclosedString});
        paint(syntax.comment,
              {Cpp::Comment, Cpp::CommentLine, Cpp::CommentDoc, Cpp::CommentLineDoc, Cpp::CommentDocKeyword,
               Cpp::CommentDocKeywordError, Cpp::PreProcessorComment});
        paint(syntax.directive, {Cpp::PreProcessor});
    }
    SendScintilla(SCI_STYLESETBACK, STYLE_DEFAULT, paper);
    setCaretForegroundColor(ink);
    setCaretLineBackgroundColor(tinted(paper, ink, 0.05F));
    setSelectionBackgroundColor(tinted(paper, colours.highlight().color(), 0.35F));
    resetSelectionForegroundColor();
    setMarginsFont(codeFont());
    setMarginsBackgroundColor(paper);
    setMarginsForegroundColor(tinted(paper, ink, 0.45F));
    setMarginWidth(0, "88888");
    setMatchedBraceBackgroundColor(tinted(paper, ink, 0.2F));
    setMatchedBraceForegroundColor(ink);
    setUnmatchedBraceBackgroundColor(paper);
    setUnmatchedBraceForegroundColor(toneColour(Tone::Bad, colours));
    for (const int level : {0, 1}) {
        const QColor colour = colourOfLevel(level, colours);
        setMarkerBackgroundColor(colour, errorMarker + level);
        setMarkerForegroundColor(colour, errorMarker + level);
        setIndicatorForegroundColor(colour, errorIndicator + level);
        QsciStyle(errorStyle + level, {}, colour, tinted(paper, colour, 0.12F), codeFont(), true).apply(this);
    }
}

} // namespace framerace::ui
