import FixtureTools
import Foundation
import LocalResources

extension Command {
  static let add: Command = .init(
    name: "add", summary: "Fetch URLs into the folder, list them and lock them", operands: "URL...",
    operandCount: 0...Int.max,
    options: [.input, .curl] + EntryOptions.table + NetworkOptions.table + [.unsafe, .force, .dryRun, .json],
    examples: [
      ("add https://api.example.com/feed --follow", "A feed, and every image in it"),
      ("add https://api.example.com/posts --pages 20 --pretty", "Every page of a list, indented"),
      (#"add https://api.example.com/search --body '{"q":"cats"}'"#, "A POST"),
      ("add --curl -", "Then paste what a browser's \"Copy as cURL\" gave"),
      ("add -i urls.txt --flat", "Many URLs, as loose files"),
      ("add https://api.example.com/me -H 'X-Api-Key: ${KEY}'", "With a secret from the environment"),
    ]
  ) { invocation in
    let arguments = invocation.arguments
    let options = try EntryOptions(arguments, file: contents)
    let pasted = try arguments.values(.curl).flatMap { value in
      let source = value == "-" ? value : value.hasPrefix("@") ? String(value.dropFirst()) : nil
      return try CurlCommand.all(in: source.map(text) ?? value, options: options, file: contents)
    }
    for note in Set(pasted.flatMap(\.notes)).sorted() { invocation.console.warn(note) }
    let entries =
      arguments.operands.filter { $0 != "-" }.map { ListEntry(url: $0, options: options) } + pasted.flatMap(\.entries)
    var sources = arguments.values(.input) + arguments.operands.filter { $0 == "-" }
    if entries.isEmpty && sources.isEmpty && isatty(STDIN_FILENO) == 0 { sources = ["-"] }
    let lists = try sources.map { try URLList(text: text(of: $0), name: name(of: $0), defaults: options) }
    guard !entries.isEmpty || lists.contains(where: { !$0.isEmpty }) else {
      try options.refuseIdleOptions(among: options)
      throw UsageError("Give at least one URL: as an argument, with -i FILE, or on standard input.")
    }
    return try await invocation.prefetch { try await $0.add(entries, lists: lists) }
  }

  private static func name(of source: String) -> String { source == "-" ? "standard input" : source }

  private static func text(of source: String) throws -> String {
    try TextFile.decode(contents(of: source), name: name(of: source))
  }

  /// It reads in pieces, so that a pipe will do.
  private static func contents(of source: String) throws -> Data {
    let descriptor = source == "-" ? STDIN_FILENO : open(source, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { throw FixtureError(cannot: "read", source) }
    defer { if source != "-" { close(descriptor) } }
    var contents = Data()
    var buffer: [UInt8] = Array(repeating: 0, count: 64 << 10)
    while contents.count <= URLList.sizeLimit {
      let count = read(descriptor, &buffer, buffer.count)
      if count == 0 { return contents }
      if count < 0 && errno != EINTR { throw FixtureError(cannot: "read", source) }
      contents.append(buffer, count: max(count, 0))
    }
    throw FixtureError("\(Wording.printable(name(of: source))) has over \(URLList.sizeLimit) bytes. Split it.")
  }
}

extension Option {
  fileprivate static let curl: Option = .init(
    "curl", value: "COMMAND", "Take the request of a curl command, which is not run; @FILE and - read one")
  fileprivate static let input: Option = .init(
    "input", short: "i", value: "FILE", "Read URLs from a file, one a line; - is standard input")
}
