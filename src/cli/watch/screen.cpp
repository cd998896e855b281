#include "cli/watch/screen.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "base/files.h"
#include "cli/output.h"

namespace neap::cli::watch {
namespace {

// The alternate screen, and no cursor.
constexpr std::string_view take_over = "\x1b[?1049h\x1b[?25l";
constexpr std::string_view give_back = "\x1b[0m\x1b[?25h\x1b[?1049l";
constexpr std::array endings{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

// For the signal handler.
std::optional<termios> modes_before;

void restore_terminal() {
  if (modes_before) tcsetattr(STDIN_FILENO, TCSANOW, &*modes_before);
  std::ignore = write(STDOUT_FILENO, give_back.data(), give_back.size());
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Screen::Screen() : is_terminal_(isatty(STDOUT_FILENO) == 1 && variable("TERM") != "dumb") {
  if (!is_terminal_) return;
  termios modes{};
  hears_keys_ = tcgetattr(STDIN_FILENO, &modes) == 0;
  if (hears_keys_) modes_before = modes;
  struct sigaction once{};
  once.sa_flags = SA_RESETHAND;
  once.sa_handler = [](int number) {
    restore_terminal();
    raise(number);
  };
  for (const int number : endings) sigaction(number, &once, nullptr);
  modes.c_lflag &= ~(ICANON | ECHO);
  modes.c_cc[VMIN] = 1;
  modes.c_cc[VSUSP] = _POSIX_VDISABLE;  // the shell would be left on this screen
  if (hears_keys_) tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  std::ignore = write_all(STDOUT_FILENO, take_over, "the view");
}

Screen::~Screen() {
  if (!is_terminal_) return;
  for (const int number : endings) signal(number, SIG_DFL);
  restore_terminal();
}

Canvas Screen::canvas() const {
  Canvas canvas{.has_colour = is_terminal_ && variable("NO_COLOR").empty()};
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return canvas;
  canvas.columns = size.ws_col;
  canvas.rows = size.ws_row;
  return canvas;
}

bool Screen::put(const Scene& scene, Canvas canvas) {
  auto lines = draw(scene, canvas);
  if (is_terminal_)
    return write_all(STDOUT_FILENO, fmt::format("\x1b[H\x1b[J{}", fmt::join(lines, "\r\n")), "the view").has_value();
  const std::string text = fmt::format("{}\n\n", fmt::join(lines, "\n"));
  lines.front() = headline_of(scene.cluster);  // without its clock
  return std::exchange(shown_, lines) == lines || write_all(STDOUT_FILENO, text, "the view");
}

bool Screen::show(const Scene& scene, Duration duration) {
  constexpr Duration resize_check = 200ms;
  std::optional<Canvas> drawn_on;
  for (const Deadline deadline(duration); !deadline.passed();) {
    if (const Canvas current = canvas(); std::exchange(drawn_on, current) != current && !put(scene, current))
      return false;
    std::array<pollfd, 2> ends{{{.fd = hears_keys_ ? STDIN_FILENO : -1, .events = POLLIN}, {.fd = STDOUT_FILENO}}};
    poll(ends.data(), ends.size(), static_cast<int>(std::min(deadline.left(), resize_check).count()));
    if (ends[1].revents != 0) return false;
    char key = 0;
    if (ends[0].revents != 0 && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q')) return false;
  }
  return true;
}

}  // namespace neap::cli::watch
