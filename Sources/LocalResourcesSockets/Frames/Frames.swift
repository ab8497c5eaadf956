import Foundation

/// One frame of RFC 6455, section 5.
package struct Frame: Sendable, Equatable {
  package enum Opcode: UInt8, Sendable {
    case continuation = 0
    case text, binary
    case close = 8
    case ping, pong
  }

  /// In bytes, for a close, a ping or a pong.
  fileprivate static let controlLimit: Int = 125

  package let opcode: Opcode
  package let payload: [UInt8]

  package init(_ opcode: Opcode, payload: [UInt8]) {
    self.opcode = opcode
    self.payload = payload
  }

  package init(_ message: SocketMessage) {
    switch message {
    case .text(let text): self.init(.text, payload: Array(text.utf8))
    case .binary(let data): self.init(.binary, payload: Array(data))
    case .close(let code, let reason):
      var short = reason.unicodeScalars.prefix(Self.controlLimit)
      while Substring(short).utf8.count > Self.controlLimit - 2 { short = short.dropLast() }
      let payload =
        CloseCode.mayBeSent(code) ? [UInt8(code >> 8), UInt8(code & 0xFF)] + Array(Substring(short).utf8) : []
      self.init(.close, payload: payload)
    }
  }

  /// - Parameter isMasked: A client's frames are.
  package func bytes(isMasked: Bool) -> [UInt8] {
    let lengthSize = payload.count < 126 ? 0 : payload.count < 1 << 16 ? 2 : 8
    let shortLength = UInt8(lengthSize == 0 ? payload.count : lengthSize == 2 ? 126 : 127)
    var bytes: [UInt8] = [0x80 | opcode.rawValue, shortLength | (isMasked ? 0x80 : 0)]
    for place in (0..<lengthSize).reversed() { bytes.append(UInt8(truncatingIfNeeded: payload.count >> (8 * place))) }
    guard isMasked else { return bytes + payload }
    let mask: [UInt8] = (0..<4).map { _ in .random(in: 0...255) }
    return bytes + mask + Self.applying(mask, to: payload)
  }

  fileprivate static func applying(_ mask: [UInt8], to payload: [UInt8]) -> [UInt8] {
    var bytes = payload
    var index = 0
    while index < bytes.count {
      bytes[index] ^= mask[index & 3]
      index += 1
    }
    return bytes
  }
}

/// Puts messages together from bytes that come in pieces of any size. It is of no use after it has thrown.
package struct FrameReader: Sendable {
  package enum Event: Sendable, Equatable {
    case message(SocketMessage)
    case ping([UInt8])
  }

  package struct Violation: Error, Equatable {
    package var code: Int = CloseCode.protocolError
    package let reason: String
  }

  private let expectsMasks: Bool
  private var input: ArraySlice<UInt8> = []
  /// The kind of the message whose fragments are coming.
  private var opened: Frame.Opcode?
  private var fragments: [UInt8] = []

  package init(expectsMasks: Bool) { self.expectsMasks = expectsMasks }

  package mutating func append(_ bytes: ArraySlice<UInt8>) {
    if input.isEmpty { input = bytes } else { input += bytes }
  }

  /// Nil until more bytes have come.
  package mutating func next() throws(Violation) -> Event? {
    while let (frame, isFinal) = try nextFrame() {
      switch frame.opcode {
      case .ping: return .ping(frame.payload)
      case .pong: continue
      case .close: return .message(try Self.close(in: frame.payload))
      case .continuation:
        guard opened != nil else { throw Violation(reason: "A continuation has no message to continue.") }
      case .text, .binary:
        guard opened == nil else { throw Violation(reason: "A message began before the last had ended.") }
        opened = frame.opcode
      }
      fragments += frame.payload
      guard isFinal else { continue }
      defer { (opened, fragments) = (nil, []) }
      return .message(opened == .binary ? .binary(Data(fragments)) : .text(try Self.text(of: fragments)))
    }
    return nil
  }

  private mutating func nextFrame() throws(Violation) -> (Frame, isFinal: Bool)? {
    guard input.count >= 2 else { return nil }
    let (first, second) = (input[input.startIndex], input[input.startIndex + 1])
    guard first & 0x70 == 0, let opcode = Frame.Opcode(rawValue: first & 0x0F) else {
      throw Violation(reason: "A frame has a reserved bit or opcode, and no extension was agreed on.")
    }
    guard (second >= 0x80) == expectsMasks else {
      throw Violation(reason: "A client must mask its frames, and a server must not.")
    }
    let lengthSize = second & 0x7F == 127 ? 8 : second & 0x7F == 126 ? 2 : 0
    let headSize = 2 + lengthSize + (expectsMasks ? 4 : 0)
    guard input.count >= headSize else { return nil }
    let length: UInt64 =
      lengthSize == 0 ? UInt64(second & 0x7F) : input.dropFirst(2).prefix(lengthSize).reduce(0) { $0 << 8 | UInt64($1) }
    let isControl = opcode.rawValue >= Frame.Opcode.close.rawValue
    guard !isControl || (first >= 0x80 && length <= Frame.controlLimit) else {
      throw Violation(reason: "A close, a ping or a pong must be one frame of up to \(Frame.controlLimit) bytes.")
    }
    guard isControl || length <= SocketMessage.sizeLimit - fragments.count else {
      throw Violation(
        code: CloseCode.tooLarge, reason: "A message may have \(SocketMessage.sizeLimit) bytes. Send a smaller one.")
    }
    guard input.count - headSize >= length else { return nil }
    var payload = Array(input.dropFirst(headSize).prefix(Int(length)))
    if expectsMasks { payload = Frame.applying(Array(input.prefix(headSize).suffix(4)), to: payload) }
    input = input.dropFirst(headSize + payload.count)
    return (Frame(opcode, payload: payload), first >= 0x80)
  }

  private static func close(in payload: [UInt8]) throws(Violation) -> SocketMessage {
    guard !payload.isEmpty else { return .close(CloseCode.absent) }
    guard payload.count >= 2, case let code = Int(payload[0]) << 8 | Int(payload[1]), CloseCode.mayBeSent(code) else {
      throw Violation(reason: "A close has a code that may not be sent.")
    }
    return .close(code, reason: try text(of: Array(payload.dropFirst(2))))
  }

  private static func text(of bytes: [UInt8]) throws(Violation) -> String {
    let text = String(decoding: bytes, as: UTF8.self)
    guard Data(text.utf8) == Data(bytes) else {
      throw Violation(code: CloseCode.badText, reason: "A text is not UTF-8.")
    }
    return text
  }
}
