/// Something that was put in place and can be taken away again: a stub, a fault, an installation.
///
/// Letting go of the value changes nothing.
public final class Registration: Sendable {
  private let undo: Synchronized<(@Sendable () -> Void)?>

  package init(_ undo: @escaping @Sendable () -> Void) { self.undo = Synchronized(undo) }

  /// Takes it away. A second call does nothing.
  public func remove() { undo.withLock { $0.take() }?() }
}
