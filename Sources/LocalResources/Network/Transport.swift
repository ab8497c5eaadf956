import Foundation

/// Sends one hop to a real server. It follows no redirect, stores no cookie and answers no challenge.
package protocol Transport: Sendable {
  /// Returns once the headers are in. Cancelling the task, or stopping the body, ends the transfer.
  func send(_ request: HTTPRequest) async throws -> HTTPReply
}

package enum Transports {
  /// libcurl where the SDK has it.
  package static var standard: any Transport {
    #if canImport(CCurl)
      CurlTransport.shared
    #else
      SessionTransport.shared
    #endif
  }
}
