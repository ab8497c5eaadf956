import FixtureTools
import Foundation
import LocalResources

extension Command {
  static let add: Command = .init(
    name: "add", summary: "Fetch URLs into the folder, list them and lock them", operands: "URL...",
    operandCount: 0...Int.max,
    options: [.input] + EntryOptions.table + NetworkOptions.table + [.force, .dryRun, .json],
    examples: [
      ("add https://api.example.com/feed --follow", "A feed, and every image in it"),
      ("add -i urls.txt --flat", "Many URLs, as loose files"),
      ("add https://api.example.com/me -H 'Authorization: Bearer ${TOKEN}'", "With a secret from the environment"),
    ]
  ) { invocation in
    let arguments: Arguments = invocation.arguments
    let options = try EntryOptions(arguments)
    let entries: [ListEntry] = arguments.operands.filter { $0 != "-" }.map { ListEntry(url: $0, options: options) }
    var sources: [String] = arguments.values(.input) + arguments.operands.filter { $0 == "-" }
    if entries.isEmpty && sources.isEmpty && isatty(STDIN_FILENO) == 0 { sources = ["-"] }
    let lists: [URLList] = try sources.map { source in
      let name: String = source == "-" ? "standard input" : source
      return try URLList(text: TextFile.decode(contents(of: source), name: name), name: name, defaults: options)
    }
    guard !entries.isEmpty || lists.contains(where: { !$0.entries.isEmpty }) else {
      throw UsageError("Give at least one URL: as an argument, with -i FILE, or on standard input.")
    }
    return try await invocation.prefetch { try await $0.add(entries, lists: lists) }
  }

  /// It reads in pieces, so that a pipe will do.
  private static func contents(of source: String) throws -> Data {
    let descriptor: Int32 = source == "-" ? STDIN_FILENO : open(source, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { throw FixtureError(cannot: "read", source) }
    defer { if source != "-" { close(descriptor) } }
    var contents = Data()
    var buffer: [UInt8] = Array(repeating: 0, count: 64 << 10)
    while contents.count <= URLList.sizeLimit {
      let count: Int = read(descriptor, &buffer, buffer.count)
      if count == 0 { return contents }
      if count < 0 && errno != EINTR { throw FixtureError(cannot: "read", source) }
      contents.append(buffer, count: max(count, 0))
    }
    throw FixtureError("A list of URLs may have \(URLList.sizeLimit) bytes. Split \(Wording.printable(source)).")
  }
}

extension Option {
  fileprivate static let input: Option = .init(
    "input", short: "i", value: "FILE", "Read URLs from a file, one a line; - is standard input")
}
