#include <thread>

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "config/file.hpp"
#include "loading.hpp"

namespace ibsmd::config {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

struct Fifo : testing::Test {
  Fifo() {
    unlink(file.path().c_str());
    EXPECT_EQ(mkfifo(file.path().c_str(), S_IRWXU), 0);
  }

  ScratchFile file{""};
};

TEST_F(Fifo, WithNoWriterIsRefused) {
  EXPECT_THAT(mistakes_in_file(file.path()), ElementsAre(HasSubstr("within the limit of 5 s")));
}

TEST_F(Fifo, WithAWriterThatNeverEndsIsRefused) {
  std::fstream writer(file.path(), std::ios::in | std::ios::out);
  writer << "lmc 1" << std::flush;
  EXPECT_THAT([&] { read_bytes(file.path(), {.patience = std::chrono::seconds(1)}); },
              ThrowsMessage<Error>(HasSubstr("did not come to its end")));
}

TEST_F(Fifo, IsReadToTheEndOfWhatItsWriterSends) {
  const std::jthread writer([&] { file.write(repeated("# more than a pipe holds\n", 10'000) + "lmc 3"); });
  EXPECT_EQ(load({.file = file.path()}).config.subnet.lmc, 3);
}

TEST(Limits, OfTheMainFileAreNamed) {
  for (const auto& [text, limit] : std::vector<std::pair<std::string, const char*>>{
           {std::string(15 << 20, '['), "limit of 8 MiB"},
           {std::string(1 << 20, '['), "limit of 500000 brackets"},
           {std::string(3 << 20, '\t'), "limit of 16 MiB"},
           {std::string(1'000'001, '\n'), "limit of 1000000 lines"},
           {"routing_engine " + repeated("a,", 101), "up to 100 names"},
       }) {
    EXPECT_THAT(mistakes_in(text), ElementsAre(HasSubstr(limit)));
  }
}

TEST(Limits, ReadingStopsAfterTooManyMistakes) {
  for (const std::string& text :
       {repeated("colour: red\n", 400'000), "lmc 0\n" + repeated("colour red\n", 400'000)}) {
    const std::vector<std::string> mistakes = mistakes_in(text);
    ASSERT_EQ(mistakes.size(), kMostFindings + 1);
    EXPECT_THAT(mistakes.back(), HasSubstr("no more than 1000"));
  }
}

TEST(Limits, OfOpenSmsFilesAreNamed) {
  const auto mistakes_of = [](const char* flag, const std::string& text) {
    return mistakes_with({.flags = {{flag, ScratchFile(text).path()}, {"-Q,--qos", ""}}});
  };
  EXPECT_THAT(mistakes_of("-P,--Pconfig", repeated("a=1:;", 100'001)),
              Contains(HasSubstr("limit of 100000 definitions")));
  EXPECT_THAT(mistakes_of("-P,--Pconfig", "a=1:" + repeated("1,", 1'000'001)),
              Contains(HasSubstr("limit of 1000000 members")));
  EXPECT_THAT(mistakes_of("-Y,--qos_policy_file", repeated("1,", 1'000'001)),
              ElementsAre(HasSubstr("limit of 1000000 fields")));
}

}  // namespace
}  // namespace ibsmd::config
