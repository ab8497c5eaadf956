// A few public types live in the core, and one import is to give users all of them.
@_exported import LocalResourcesCore
