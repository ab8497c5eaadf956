import Foundation

/// Answers the requests for pictures that no file answers.
struct PlaceholderSource: AnswerSource {
  func offer(for request: KeyedRequest) throws -> Offer? {
    guard Placeholder.isWanted(by: request.key) == true else { return nil }
    request.journalLine.note([.placeholder])
    return Offer(tier: .stub, answer: Answer { .ready(try request.served(Placeholder.reply(for: request.key))) })
  }
}
