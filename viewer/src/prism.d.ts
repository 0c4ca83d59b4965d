// The core alone, without the languages and plug-ins that the package's main file brings.
declare module "prismjs/components/prism-core" {
  import Prism from "prismjs";
  export = Prism;
}
