# The release workflow fills in the address and the hash of the release's sources.
class Mutandis < Formula
  desc "Mutation tester for Kotlin, Java, Python, C and C++"
  homepage "@REPOSITORY@"
  url "@REPOSITORY@/releases/download/v@VERSION@/mutandis-@VERSION@-source.tar.gz"
  sha256 "@SHA256@"
  license "MIT"

  depends_on "rust" => :build

  def install
    system "cargo", "install", *std_cargo_args(path: "crates/mutandis")
    generate_completions_from_executable(bin/"mutandis", "completions")
    (man1/"mutandis.1").write Utils.safe_popen_read(bin/"mutandis", "man")
  end

  test do
    (testpath/"Sum.kt").write "fun sum(a: Int, b: Int) = a + b\n"
    assert_match "+ becomes -", shell_output("#{bin}/mutandis list")
  end
end
