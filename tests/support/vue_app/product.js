export default {
  data: () => ({ next: null }),
  async mounted() {
    document.title = `Product ${this.$route.params.id}`;
    const product = await (await fetch(`/api/product/${this.$route.params.id}`)).json();
    setTimeout(() => (this.next = product.next), 800);
  },
  template: `<aside v-if="next"><router-link :to="'/product/' + next">Next</router-link></aside>`,
};
