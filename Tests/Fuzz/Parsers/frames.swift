import Foundation
import LocalResourcesSockets

/// The first byte says how large the pieces are in which the rest arrives.
func fuzz(_ input: Data) throws {
  let bytes = Array(input.dropFirst())
  func events(inPiecesOf size: Int) -> [FrameReader.Event?] {
    var reader = FrameReader(expectsMasks: true)
    var seen: [FrameReader.Event?] = []
    for start in stride(from: 0, to: bytes.count, by: size) {
      reader.append(bytes[start..<min(start + size, bytes.count)])
      do { while let event = try reader.next() { seen.append(event) } } catch { return seen + [nil] }
    }
    return seen
  }
  let whole = events(inPiecesOf: bytes.count + 1)
  expect(whole == events(inPiecesOf: Int(input.first ?? 0) + 1), "the size of the pieces changes nothing")
  for case .message(let message)? in whole {
    var reader = FrameReader(expectsMasks: true)
    reader.append(Frame(message).bytes(isMasked: true)[...])
    expect((try? reader.next()) == .message(message), "a message reads back")
  }
}
