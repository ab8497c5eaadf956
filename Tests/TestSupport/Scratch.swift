import Foundation
import LocalResources
import LocalResourcesNetwork

/// A temporary folder that goes when the value does.
package final class Scratch: Sendable {
  package let url: URL
  package var path: String { url.path }

  /// - Parameter files: Contents by relative path.
  package init(_ files: [String: String] = [:]) throws {
    url = FileManager.default.temporaryDirectory.resolvingSymlinksInPath().appendingPathComponent(
      "fixtures-test-\(UUID().uuidString)")
    try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true)
    for (name, text) in files { try write(name, text) }
  }

  deinit { try? FileManager.default.removeItem(at: url) }

  package func write(_ name: String, _ text: String) throws { try write(name, Data(text.utf8)) }

  package func write(_ name: String, _ data: Data) throws {
    let file = URL(fileURLWithPath: path + "/" + name)
    try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
    // `Data.write` waits for the disk, which makes large folders slow to set up.
    unlink(file.path)
    try NewFile(path: file.path).append(data)
  }

  package func data(_ name: String) throws -> Data { try Data(contentsOf: URL(fileURLWithPath: path + "/" + name)) }

  package func text(_ name: String) throws -> String { String(decoding: try data(name), as: UTF8.self) }

  package func remove(_ name: String) throws { try FileManager.default.removeItem(atPath: path + "/" + name) }

  /// Every file below the folder, hidden ones too, by relative path.
  package var files: [String] {
    ((try? FileManager.default.subpathsOfDirectory(atPath: path)) ?? []).filter {
      FileStamp(path: path + "/" + $0)?.isFolder == false
    }.sorted()
  }

  package func snapshot() throws -> [String: Data] {
    Dictionary(uniqueKeysWithValues: try files.map { ($0, try data($0)) })
  }

  /// Every name and every byte, to search for what must not be there.
  package func everything() throws -> String { try files.map { try $0 + "\n" + text($0) }.joined(separator: "\n") }

  /// A service on this folder that the process's own variables cannot steer.
  package func service(
    _ mode: FixtureMode = .offline, options: FixtureOptions = FixtureOptions(), transport: (any Transport)? = nil,
    environment: [String: String] = [:]
  ) throws -> FixtureService {
    var options = options
    options.environment = Environment(environment)
    options.transport = transport
    options.recordingRun = RecordingRun()
    return try FixtureService(folder: url, mode: mode, options: options)
  }
}
