// swift-tools-version: 6.0
import PackageDescription

// The package's own scheme also builds the command, which iOS cannot. This one has only the tests that can run there.
let package = Package(
  name: "Simulator",
  platforms: [.macOS(.v13), .iOS(.v16)],
  dependencies: [.package(name: "LocalResources", path: "../..")],
  targets: [
    .testTarget(
      name: "SimulatorTests",
      dependencies: [
        .product(name: "LocalResourcesServer", package: "LocalResources"),
        .product(name: "LocalResourcesTesting", package: "LocalResources"),
      ])
  ]
)
